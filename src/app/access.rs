//! Settles which API is asked, and whether it gets a token.

use std::env;
use std::process::{Command, Stdio};

use anyhow::Context as _;
use url::Url;

use super::Context;
use crate::github::{Access, GitHub, Site, Token};
use crate::redact;

const TOKEN_VARIABLES: [&str; 2] = ["GH_TOKEN", "GITHUB_TOKEN"];
const ENTERPRISE_TOKEN_VARIABLES: [&str; 2] = ["GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"];

/// Connects to the configured API, or else to that of `site`, which a URL or a git remote named.
pub fn connect(context: &Context, site: Option<&Site>) -> anyhow::Result<GitHub> {
    let access = match &context.connection.api_url {
        Some(address) => {
            let api = parse(address)?;
            Access { token: token(&Site::of(&api), TOKEN_VARIABLES), api }
        }
        None => access_to(site)?,
    };
    if let Token::Given(token) = &access.token {
        redact::also(token);
    }
    Ok(GitHub::new(access, context.clock().clone(), context.connection.oversight.clone(), context.progress)?)
}

fn access_to(site: Option<&Site>) -> anyhow::Result<Access> {
    let configured = variable("GH_HOST").map(|host| Site::named(&host)).unwrap_or_default();
    let site = site.unwrap_or(&configured);
    let token = if *site != configured && *site != Site::default() {
        // Anyone can send a link, so a host that only a link names is never trusted.
        Token::Missing(format!("If you trust {} with yours, set GITHUB_API_URL={}", site.host, site.api()))
    } else if site.is_enterprise_server() {
        token(site, ENTERPRISE_TOKEN_VARIABLES)
    } else {
        token(site, TOKEN_VARIABLES)
    };
    Ok(Access { api: parse(&site.api())?, token })
}

fn parse(address: &str) -> anyhow::Result<Url> {
    let url = Url::parse(address).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    url.context("the API address must be a URL such as https://HOST/api/v3; check --api-url and GITHUB_API_URL")
}

fn token(site: &Site, variables: [&str; 2]) -> Token {
    match variables.into_iter().find_map(variable).or_else(|| token_of_gh(site)) {
        Some(token) => Token::Given(token),
        None => Token::Missing(format!("Set {}, or run `gh auth login`", variables.join(" or "))),
    }
}

/// The host is named, so that one site's token never goes to another.
fn token_of_gh(site: &Site) -> Option<String> {
    output_of("gh", &["auth", "token", "--hostname", &site.host])
}

/// An environment variable, unless it is blank.
pub fn variable(name: &str) -> Option<String> {
    Some(env::var(name).ok()?.trim().to_owned()).filter(|value| !value.is_empty())
}

/// What a program prints, if it is installed, succeeds and prints something.
pub fn output_of(program: &str, args: &[&str]) -> Option<String> {
    let output = Command::new(program).args(args).stdin(Stdio::null()).output().ok()?;
    let text = String::from_utf8(output.stdout).ok()?.trim().to_owned();
    (output.status.success() && !text.is_empty()).then_some(text)
}
