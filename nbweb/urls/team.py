from django.contrib.auth.views import LogoutView
from django.urls import path

from classifier.api.reference import reference_page
from classifier.views import accounts, members, projects, sign_in, sso

urlpatterns = [
    path("sign-in/", sign_in.SignIn.as_view(), name="sign-in"),
    path("sign-in/sso/", sso.start, name="sso"),
    path("sign-in/sso/back/", sso.back, name="sso-back"),
    path("sign-out/", LogoutView.as_view(), name="sign-out"),
    path("welcome/<str:secret>/", sign_in.open_link, name="link"),
    path("account/", accounts.own_account, name="account"),
    path("account/tokens/", accounts.token_list, name="tokens"),
    path("account/tokens/<int:token_id>/revoke/", accounts.revoke_token, name="token-revoke"),
    path("account/secret/<slug:handle>/", accounts.secret_page, name="shown-once"),
    path("api/v1/docs", reference_page, name="api-reference"),
    path("accounts/", accounts.account_list, name="accounts"),
    path("accounts/<int:user_id>/", accounts.change_account, name="account-change"),
    path("accounts/<int:user_id>/password/", accounts.password_link, name="account-password"),
    path("new-project/", projects.new_project, name="project-new"),
    path("projects/<str:slug>/settings/", projects.project_settings, name="project-settings"),
    path("projects/<str:slug>/settings/delete/", projects.delete, name="project-delete"),
    path("projects/<str:slug>/members/", members.member_list, name="members"),
    path("projects/<str:slug>/members/<int:member_id>/", members.change_member, name="member"),
    path("projects/<str:slug>/members/invite/", members.invite, name="invite"),
    path("projects/<str:slug>/members/invite/<int:link_id>/", members.withdraw, name="withdraw"),
]
