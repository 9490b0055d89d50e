"""What a column's name says about it, in English and Chinese."""

import re
from functools import lru_cache

from classifier.files.text import label_key

# For each role, names from the surest to the least sure. "other" is never a text or a label.
# Never guessed to be the label, but often a field of their own.
PLACES = ("country", "city", "region", "location", "地区", "地區", "城市")
_RANKED = {
    "text": [
        "text content body article fulltext maintext 正文 内容 文本 全文 內容 内文 內文 本文",
        "sentence review comment document doc story news message tweet post passage question "
        "query utterance texts contents 句子 评论 評論 文章 新闻 新聞 稿件 文档 语料 评价 问题",
        "description summary abstract desc snippet excerpt lead 摘要 描述 简介 簡介 导语 详情",
    ],
    "title": ["title headline headlines heading 标题 標題 题目 題目 题名 篇名"],
    "label": [
        "label labels subjecturis",
        "category categories class classes classification topic topics section channel target "
        "sentiment cat cats 标签 標籤 標簽 分类 分類 类别 類別 类目 栏目 欄目 频道 頻道 主题 主題 "
        "版块 板块 标注 情感",
        "type tag tags genre subject subjects desk theme polarity emotion intent y choice choices "
        "类型 類型 种类 種類 版面 领域 题材 话题 情绪 意图",
    ],
    "date": [
        "date published pubdate pubtime publishdate publishtime publishedat publisheddate "
        "datepublished timepublished publicationdate 日期 发布时间 发布日期 發布時間 發佈時間 "
        "發布日期 发表时间 发稿时间",
        "time datetime timestamp created createdat posted updated 时间 時間",
    ],
    "link": ["url link href permalink uri 链接 連結 网址 網址"],
    "id": ["outsideid", "id guid uuid docid docno 编号 編號", "no index idx 序号 序號"],
    "source": ["source publisher publication outlet media site 来源 來源 媒体 媒體 出处 网站"],
    "other": [
        "author authors byline editor reporter user username name language lang keywords keyword "
        "status split file filename path note notes comments remarks confidence sure score "
        "year month day count views annotator 作者 编辑 編輯 记者 記者 用户 语言 "
        "关键词 关键字 關鍵詞 關鍵字 状态 备注 備註 置信度 年份 文件名 " + " ".join(PLACES)
    ],
}
_EXACT = {
    name: (role, rank)
    for role, ranks in _RANKED.items()
    for rank, names in enumerate(ranks)
    for name in names.split()
}
# A part of a longer name, as in "news_title" or "职位分类". The first that fits decides.
_PARTS = [
    ("other", r"\b(pred\w*|model|by|count|num|len|length|image|img|author|user)\b|预测|模型|数$"),
    ("label", r"\b(labels?|category|categories|class|topics?|section|channel|sentiment)\b"),
    ("label", r"^target names?$|^event (type|list)$|^(news|article) ?(type|kind|class|category)$"),
    ("label", r"^(class|category|cat|label|channel|topic|section) ?(name|id)$|^type name$"),
    ("link", r"\b(url|link)\b|链接|連結|网址|網址"),
    ("source", r"\b(source|publisher)\b|来源|來源"),
    ("date", r"\b(date|time|published)\b|日期|时间|時間"),
    ("id", r"\bid$|编号|編號"),
    ("label", r"标签|標籤|分类|分類|类别|類別|栏目|欄目|频道|頻道|类型|類型|主题|情感|[类類]$"),
    ("title", r"\b(title|headline)\b|(?<!sub)title$|标题|標題"),
    ("text", r"\b(news)?(text|content|body)\b|正文|内容|內容|文本"),
    ("text", r"\b(description|summary|abstract|review|sentence)\b|摘要|描述"),
]
_KEYWORDS = re.compile(
    r"key[ _-]?(word|phrase)|关键[词字]|關鍵[詞字]"
    r"|^(entities|people|places|organi[sz]ations|实体|人物)$"
)
PARTIAL = 3
LONGEST_NAME = 40
_PANDAS_BLANK = re.compile(r"unnamed: ?\d+|(column|col|field|v|列) ?\d+|\d+")


@lru_cache(maxsize=4096)
def meaning(name: str) -> tuple[str, int]:
    """The role that a name suggests ("" if none), and its rank: 0 is the surest."""
    name = name.removeprefix("_source.")  # Elasticsearch's wrapper.
    words = re.sub(r"[\W_]+", " ", label_key(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))).strip()
    without_remark = label_key(re.sub(r"[(（].*", "", name))
    last_key = label_key(name.rpartition(".")[2])
    for spelling in (words.replace(" ", ""), without_remark):
        if spelling in _EXACT:
            return _EXACT[spelling]
    for role, pattern in _PARTS:
        if re.search(pattern, words):
            return role, PARTIAL + (role == "text" and "摘要" in pattern)
    return _EXACT[last_key][0] if last_key in _EXACT else "", PARTIAL


def names_keywords(name: str) -> bool:
    return bool(_KEYWORDS.search(label_key(name[: LONGEST_NAME * 2])))


def is_blank(name: str) -> bool:
    """Whether a name says nothing, as those that programs make up."""
    return not name or bool(_PANDAS_BLANK.fullmatch(name.lower()))


_NOT_A_LABEL = re.compile(
    r"(sheet|table|tabelle|feuil|page|part|batch|file|data|export|工作表|表格?|数据|第)?"
    r"[\W\d_年月日周页批]*|(.*[\W_])?(train|training|test|testing|dev|val|valid|validation|eval)"
    r"([\W\d_].*)?|.*(训练|测试|验证)(集|数据)?|[一二三四五六七八九十]+月份?|q[1-4]"
    r"|(jan|feb|mar|apr|jun|jul|aug|sep|oct|nov|dec)(uary|ruary|ch|il|e|y|ust|t?ember|ober)?[\W\d]*"
    r"|may[\W\d]*|unsup|unlabell?ed|未分类|未标注"
)


def may_be_label(place: str) -> bool:
    """Whether a sheet's, file's or folder's name could be a label, unlike "Sheet2" or "train"."""
    return bool(re.fullmatch(r"\d{1,3}", place)) or not _NOT_A_LABEL.fullmatch(label_key(place))
