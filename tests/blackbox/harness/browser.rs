//! A person at the web pages, without a real browser: a cookie and the token of their forms.

use std::io::Write;
use std::process::Stdio;

use super::{Client, Home, Reply};

pub const PASSWORD: &str = "correct horse battery";

#[track_caller]
pub fn between<'a>(text: &'a str, before: &str, after: &str) -> &'a str {
    let found = text.split_once(before).and_then(|(_, rest)| rest.split_once(after));
    found.unwrap_or_else(|| panic!("{before:?} is not in {text:?}")).0
}

impl Home {
    /// Runs a subcommand with `input` on its stdin, and returns whether it succeeded.
    pub fn feed(&self, arguments: &[&str], input: &str) -> bool {
        let mut child = self.command(arguments).stdin(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
        child.wait().unwrap().success()
    }

    /// Adds a person with `PASSWORD` and signs them in; `options` are those of `user add`.
    pub fn person(&self, client: &Client, email: &str, options: &[&str]) -> Browser {
        assert!(self.feed(&[&["user", "add", email, "--password-stdin"], options].concat(), PASSWORD));
        Browser::signed_in(client, email, PASSWORD)
    }

    /// Signs the owner in, as owner@example.org.
    pub fn owner(&self, client: &Client) -> Browser {
        self.run(&["user", "invite", "owner@example.org", "--owner"]);
        assert!(self.feed(&["user", "passwd", "owner@example.org", "--password-stdin"], PASSWORD));
        Browser::signed_in(client, "owner@example.org", PASSWORD)
    }
}

#[derive(Clone)]
pub struct Browser {
    pub client: Client,
    /// As `name=value`.
    pub cookie: String,
    pub token: String,
}

impl Browser {
    /// At the sign-in page.
    pub fn guest(client: &Client) -> Self {
        let mut browser = Self { client: client.with_key(None), cookie: String::new(), token: String::new() };
        browser.take_cookie(&browser.get("/login"), "/login");
        browser
    }

    #[track_caller]
    pub fn signed_in(client: &Client, email: &str, password: &str) -> Self {
        let mut browser = Self::guest(client);
        let reply = browser.post("/login", &[("email", email), ("password", password)]);
        assert_eq!(reply.status, 303, "{}", reply.body);
        browser.take_cookie(&reply, "/settings");
        browser
    }

    /// Keeps the cookie that `reply` sets, and the token that `page` then gives.
    pub fn take_cookie(&mut self, reply: &Reply, page: &str) {
        self.cookie = reply.headers["set-cookie"].to_str().unwrap().split(';').next().unwrap().into();
        self.token = between(&self.get(page).body, "name=\"token\" value=\"", "\"").into();
    }

    #[track_caller]
    pub fn get(&self, target: &str) -> Reply {
        self.client.send("GET", target, &[("cookie", &self.cookie)], "")
    }

    /// The HTML of a page that must load, without the nonce that is new each time.
    #[track_caller]
    pub fn page(&self, target: &str) -> String {
        let reply = self.get(target);
        assert_eq!(reply.status, 200, "{target}: {}", reply.body);
        match reply.body.split_once("name=\"once\" value=") {
            Some((_, rest)) => reply.body.replace(between(rest, "\"", "\""), ""),
            None => reply.body,
        }
    }

    /// Sends a form with its token.
    #[track_caller]
    pub fn post(&self, target: &str, fields: &[(&str, &str)]) -> Reply {
        let mut form = url::form_urlencoded::Serializer::new(String::new());
        let form = form.extend_pairs(fields).append_pair("token", &self.token).finish();
        let headers = [("cookie", self.cookie.as_str()), ("content-type", "application/x-www-form-urlencoded")];
        self.client.send("POST", target, &headers, &form)
    }
}
