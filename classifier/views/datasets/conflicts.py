from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import redirect, render

from classifier.access import Request, field_view
from classifier.datasets.conflicts import (
    Conflict,
    conflict_counts,
    describe_conflicts,
    keep_all_tags,
    open_conflicts,
    settle_conflict,
)
from classifier.forms.datasets import ConflictForm
from classifier.forms.stale import locks_project, require_seen
from classifier.models import Dataset, Field, Repeat, Role


@field_view(Role.EDITOR)
@locks_project
def conflict_list(request: Request, field: Field) -> HttpResponse:
    if request.method == "POST":
        if "keep_all" in request.POST:
            require_seen(request, _newest(field))
            keep_all_tags(field, request.user)
        else:
            asked = ConflictForm(request.POST).checked()
            if open_conflicts(field).filter(document=asked["document"]).exists():
                require_seen(request, _state(*describe_conflicts(field, [asked["document"]])))
            settle_conflict(field, request.user, asked["document"], asked["repeat"])
        return redirect(request.get_full_path())
    newest = _newest(field)
    ids = open_conflicts(field).order_by("document").values_list("document", flat=True).distinct()
    page = Paginator(ids, 20).get_page(request.GET.get("page"))
    conflicts = [(one, _state(one)) for one in describe_conflicts(field, list(page))]
    context: dict[str, object] = {"page": page, "conflicts": conflicts, "newest": newest}
    if field.project.all_fields[1:]:
        context["elsewhere"] = [
            one for one in conflict_counts(field.project).items() if one[0] != field
        ]
    return render(request, "datasets/conflicts.html", context)


def _newest(field: Field) -> int | None:
    """The newest repeat, which changes when conflicts arrive and not when they are settled."""
    repeats = Repeat.objects.filter(
        field=field, dataset__project=field.project, dataset__state=Dataset.State.READY
    )
    return repeats.order_by("-pk").values_list("pk", flat=True).first()


def _state(conflict: Conflict) -> str:
    return f"{conflict.document.revision}-{len(conflict.others)}"
