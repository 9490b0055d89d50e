from django.urls import include, path

from classifier.views.integrations import atom, feeds, webhooks, wordpress

in_project = [
    path("feeds/", feeds.feed_list, name="feeds"),
    path("feeds/add/", feeds.add, name="feed-add"),
    path("feeds/<int:feed_id>/", feeds.feed_page, name="feed"),
    path("feeds/<int:feed_id>/fetch/", feeds.fetch_now, name="feed-fetch"),
    path("feeds/<int:feed_id>/remove/", feeds.remove, name="feed-remove"),
    path("wordpress/", wordpress.site_page, name="wordpress"),
    path("wordpress/settings/", wordpress.settings, name="wordpress-settings"),
    path("wordpress/login/", wordpress.change_login, name="wordpress-login"),
    path("wordpress/check/", wordpress.check, name="wordpress-check"),
    path("wordpress/trust/", wordpress.trust, name="wordpress-trust"),
    path("wordpress/disconnect/", wordpress.disconnect, name="wordpress-disconnect"),
    path("wordpress/write-back/", wordpress.write_back, name="wordpress-write-back"),
    path("wordpress/write-back/undo/", wordpress.undo, name="wordpress-undo"),
    path("out/", webhooks.ways_out, name="webhooks"),
    path("out/<int:webhook_id>/", webhooks.webhook_page, name="webhook"),
    path("out/<int:webhook_id>/test/", webhooks.send_test, name="webhook-test"),
    path("out/<int:webhook_id>/resend/", webhooks.resend, name="webhook-resend"),
    path("out/<int:webhook_id>/resend/<int:delivery_id>/", webhooks.resend, name="delivery-resend"),
    path("out/<int:webhook_id>/remove/", webhooks.remove, name="webhook-remove"),
    path("out/resume/", webhooks.resume, name="outbound-resume"),
    path("out/labels/", webhooks.publish_label, name="label-feed-add"),
    path("out/labels/<int:feed_id>/revoke/", webhooks.revoke_label_feed, name="label-feed-revoke"),
]
urlpatterns = [
    path("atom/<slug:secret>/", atom.label_feed, name="label-feed"),
    path("wordpress/", wordpress.new_project, name="wordpress-new"),
    path("projects/<str:slug>/", include(in_project)),
]
