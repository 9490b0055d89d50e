"""The peer of `benchmarks.language_model`: BERT, fine-tuned with Transformers.

It runs in an environment of its own, reads its task as JSON, and prints its figures as JSON.
"""

import json
import sys
import time

import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

EPOCHS, BATCH, RATE = 2, 64, 5e-5
TIMED_ANSWERS = 256


def main() -> None:
    task = json.load(sys.stdin)
    torch.manual_seed(0)
    torch.set_num_threads(1)
    names = sorted(set(task["labels"]))
    labels = torch.tensor([names.index(label) for label in task["labels"]])
    tokenizer = AutoTokenizer.from_pretrained(task["model"], do_lower_case=True)
    model = AutoModelForSequenceClassification.from_pretrained(task["model"], num_labels=len(names))

    def logits(texts: list[str]) -> torch.Tensor:
        options = {"truncation": True, "max_length": task["tokens"], "padding": True}
        with torch.autocast("cpu", torch.bfloat16):
            return model(**tokenizer(texts, return_tensors="pt", **options)).logits.float()

    batches = [rows for _ in range(EPOCHS) for rows in torch.randperm(len(labels)).split(BATCH)]
    optimiser = torch.optim.AdamW(model.parameters(), RATE, fused=True)
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0, len(batches))
    model.train()
    times = []
    for rows in batches[: task["steps"]]:
        start = time.process_time()
        given = logits([task["texts"][row] for row in rows])
        torch.nn.functional.cross_entropy(given, labels[rows]).backward()
        optimiser.step()
        schedule.step()
        optimiser.zero_grad()
        times.append(time.process_time() - start)

    is_whole = len(times) == len(batches)
    # Sorted, so that little is padded.
    tests = sorted(task["tests"][: None if is_whole else TIMED_ANSWERS], key=lambda t: len(t[0]))
    model.eval()
    start, right = time.process_time(), 0
    with torch.inference_mode():
        for first in range(0, len(tests), 32):
            texts, wanted = zip(*tests[first : first + 32], strict=True)
            given = logits(list(texts)).argmax(1).tolist()
            right += sum(names[g] == w for g, w in zip(given, wanted, strict=True))
    figures = {
        "accuracy": right / len(tests) if is_whole else None,
        # The first step also sets the optimiser up.
        "training": sum(times[1:]) / len(times[1:]) * len(batches),
        "rate": len(tests) / (time.process_time() - start),
    }
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
