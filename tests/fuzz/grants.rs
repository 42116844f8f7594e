//! A pattern means the same once it is written out, and matches no host that does not end in its name. The input is a
//! pattern, a space and a URL.

#![no_main]

#[path = "../../host/net/src/hosts.rs"]
mod hosts;

libfuzzer_sys::fuzz_target!(|input: &str| {
    let (pattern, url) = input.split_once(' ').unwrap_or((input, ""));
    let Ok(pattern) = pattern.parse::<hosts::HostPattern>() else { return };
    let written = pattern.to_string();
    assert_eq!(written.parse().as_ref(), Ok(&pattern));
    let Some(url) = url::Url::parse(url).ok().filter(|url| pattern.matches(url) && !pattern.is_any()) else { return };
    let name = written.rsplit_once(':').filter(|_| !written.ends_with(']')).map_or(&*written, |(name, _)| name);
    let host = url.host_str().unwrap().trim_end_matches('.');
    assert!(name.strip_prefix('*').map_or(host == name, |domain| host.ends_with(domain)), "{written} {url}");
});
