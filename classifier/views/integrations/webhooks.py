from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from classifier.access import Request, project_view
from classifier.errors import UserError
from classifier.files.limits import MAX_LABELS
from classifier.forms.integrations import KnownWebhookForm, WebhookForm
from classifier.integrations import webhooks
from classifier.integrations.webhooks import listed_webhooks
from classifier.models import Label, LabelFeed, Project, Role
from classifier.views.middleware import translated


@project_view(Role.ADMIN)
def ways_out(request: Request, project: Project) -> HttpResponse:
    form = WebhookForm(request.POST or None)
    if form.is_valid():
        try:
            webhook = webhooks.add_webhook(project, request.user, **form.cleaned_data)
            return redirect("webhook", project.slug, webhook.pk)
        except UserError as error:
            form.add_error("url", translated(error))
    context = {
        "form": form,
        "webhooks": listed_webhooks(project),
        "label_feeds": LabelFeed.objects.filter(label__field__project=project).select_related(
            "label"
        ),
        "labels": Label.objects.active(request.field)
        .filter(feed=None)
        .order_by("-uses", "pk")[:MAX_LABELS],
    }
    return render(request, "integrations/ways_out.html", context)


@project_view(Role.ADMIN)
def webhook_page(request: Request, project: Project, webhook_id: int) -> HttpResponse:
    webhook = get_object_or_404(listed_webhooks(project), pk=webhook_id)
    form = KnownWebhookForm(request.POST or None, initial=vars(webhook))
    if form.is_valid():
        try:
            webhooks.change_webhook(webhook, request.user, **form.cleaned_data)
            messages.success(request, _("The settings are saved."))
            return redirect("webhook", project.slug, webhook.pk)
        except UserError as error:
            form.add_error("url", translated(error))
    page = Paginator(webhook.deliveries.order_by("-pk"), 30).get_page(request.GET.get("page"))
    return render(
        request, "integrations/webhook.html", {"webhook": webhook, "form": form, "page": page}
    )


@project_view(Role.ADMIN)
@require_POST
def send_test(request: Request, project: Project, webhook_id: int) -> HttpResponse:
    webhooks.send_test(get_object_or_404(project.webhooks, pk=webhook_id))
    return redirect("webhook", project.slug, webhook_id)


@project_view(Role.ADMIN)
@require_POST
def resend(
    request: Request, project: Project, webhook_id: int, delivery_id: int | None = None
) -> HttpResponse:
    webhooks.resend(get_object_or_404(project.webhooks, pk=webhook_id), delivery_id)
    return redirect("webhook", project.slug, webhook_id)


@project_view(Role.ADMIN)
@require_POST
def remove(request: Request, project: Project, webhook_id: int) -> HttpResponse:
    webhooks.remove_webhook(get_object_or_404(project.webhooks, pk=webhook_id), request.user)
    return redirect("webhooks", project.slug)


@project_view(Role.ADMIN)
@require_POST
def publish_label(request: Request, project: Project) -> HttpResponse:
    label_id = request.POST.get("label", "")
    labels = Label.objects.active(request.field)
    label = get_object_or_404(labels, pk=label_id if label_id.isdecimal() else 0)
    webhooks.publish_label(label, request.user)
    return redirect("webhooks", project.slug)


@project_view(Role.ADMIN)
@require_POST
def revoke_label_feed(request: Request, project: Project, feed_id: int) -> HttpResponse:
    feed = get_object_or_404(LabelFeed, label__field__project=project, pk=feed_id)
    webhooks.revoke_label_feed(feed, request.user)
    return redirect("webhooks", project.slug)


@project_view(Role.ADMIN)
@require_POST
def resume(request: Request, project: Project) -> HttpResponse:
    webhooks.resume_outbound(project, request.user)
    messages.success(request, _("Feeds and webhooks are no longer paused by the restore."))
    return redirect("webhooks", project.slug)
