"""An admin's decision on a label that editors proposed. The Labels page lists them."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext
from django.views.decorators.http import require_POST

from classifier.access import Request, field_view
from classifier.desk import proposals
from classifier.forms.projects import ProposalForm
from classifier.models import Field, Role
from classifier.projects.label_names import shown_name


@field_view(Role.ADMIN)
@require_POST
def decide(request: Request, field: Field, proposal_id: int) -> HttpResponse:
    asked = ProposalForm(request.POST).checked()
    if asked["decline"]:
        name = proposals.decline(field, request.user, proposal_id)
        messages.success(request, gettext("Declined the proposed label %(name)s") % {"name": name})
        return redirect("labels", field.address)
    label, tagged, left = proposals.accept(field, request.user, proposal_id, asked["name"])
    sentence = gettext("Documents tagged as %(name)s: %(count)s.")
    if left:
        sentence += " " + gettext("Left as they are, since their tags have changed: %(left)s.")
    messages.success(
        request, sentence % {"name": shown_name(field, label.name), "count": tagged, "left": left}
    )
    return redirect("labels", field.address)
