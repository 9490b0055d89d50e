from django.http import HttpResponse
from django.shortcuts import redirect, render

from classifier.access import Request, field_view, is_site_admin
from classifier.forms.versions import SemanticForm
from classifier.models import Field, Role
from classifier.versions.semantic import offer_for, start_turning_on


@field_view(Role.ADMIN)
def semantic_page(request: Request, field: Field) -> HttpResponse:
    form = SemanticForm(request.POST if request.method == "POST" else None)
    # The model serves other projects too, and may be any folder on the server.
    form.fields["source"].disabled = not is_site_admin(request.user)
    if form.is_valid():
        return redirect(start_turning_on(field, request.user, form.cleaned_data["source"]))
    context = {"form": form, "offer": offer_for(field)}
    return render(request, "versions/words/semantic.html", context)
