"""The documented address of active learning's one public function."""

from classifier.ml.active_learning import order_untagged

__all__ = ["order_untagged"]
