from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import LogoutView
from django.urls import include, path
from django.views.i18n import set_language

from classifier.api.reference import reference_page
from classifier.views.accounts import members, sign_in, sso, users

in_project = [
    path("members/", members.member_list, name="members"),
    path("members/<int:member_id>/", members.change_member, name="member"),
    path("members/invite/", members.invite, name="invite"),
    path("members/invite/<int:link_id>/", members.withdraw, name="withdraw"),
]
urlpatterns = [
    path("language/", login_not_required(set_language), name="language"),
    path("sign-in/", sign_in.SignIn.as_view(), name="sign-in"),
    path("sign-in/sso/", sso.start, name="sso"),
    path("sign-in/sso/back/", sso.back, name="sso-back"),
    path("sign-out/", LogoutView.as_view(), name="sign-out"),
    path("welcome/<str:secret>/", sign_in.open_link, name="link"),
    path("account/", users.own_account, name="account"),
    path("account/tokens/", users.token_list, name="tokens"),
    path("account/tokens/<int:token_id>/revoke/", users.revoke_token, name="token-revoke"),
    path("account/secret/<slug:handle>/", users.secret_page, name="shown-once"),
    path("api/v1/docs", reference_page, name="api-reference"),
    path("accounts/", users.account_list, name="accounts"),
    path("accounts/<int:user_id>/", users.change_account, name="account-change"),
    path("accounts/<int:user_id>/password/", users.password_link, name="account-password"),
    path("projects/<str:slug>/", include(in_project)),
]
