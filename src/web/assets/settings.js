// This page is often the reply to a form. Reloading it must not send that form again.
history.replaceState(null, "", "/settings");
