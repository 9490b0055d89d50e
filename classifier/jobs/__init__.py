"""Long work for the Celery workers: asking, claiming, progress and failures."""
