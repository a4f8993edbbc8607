//! The parts of a URL. As in ClickHouse, each is found by its delimiters, and nothing is validated.

use data::text::hex_digit;
use data::{DataType, Result, append};
use memchr::memmem::Finder;

use super::splitting::string_arrays;
use super::strings::transform;
use super::{Function, Kernel, Signature, function};

pub(super) const FUNCTIONS: &[Function] = &[
    function("protocol", 1..=1, |call| url_part(call, scheme)),
    function("domain", 1..=1, |call| url_part(call, host)),
    function("domainWithoutWWW", 1..=1, |call| {
        url_part(call, |url| {
            let host = host(url);
            host.strip_prefix(b"www.").unwrap_or(host)
        })
    }),
    function("topLevelDomain", 1..=1, |call| {
        // The last part of an IPv4 address is none.
        url_part(call, |url| {
            Some(after_last(host(url), b"."))
                .filter(|last| !last.first().is_some_and(u8::is_ascii_digit))
                .unwrap_or_default()
        })
    }),
    function("pathFull", 1..=1, |call| url_part(call, full_path)),
    function("path", 1..=1, |call| url_part(call, |url| before(full_path(url), b"?#"))),
    function("basename", 1..=1, |call| url_part(call, |path| after_last(path, b"/\\"))),
    function("queryString", 1..=1, |call| url_part(call, |url| before(after(url, b'?'), b"#"))),
    function("fragment", 1..=1, |call| url_part(call, |url| after(url, b'#'))),
    function("cutQueryString", 1..=1, |call| {
        on_string(call, |url, out| {
            let kept = before(url, b"?");
            append(out, kept);
            append(out, &url[kept.len() + before(&url[kept.len()..], b"#").len()..]);
        })
    }),
    function("cutFragment", 1..=1, |call| url_part(call, |url| before(url, b"#"))),
    function("cutQueryStringAndFragment", 1..=1, |call| {
        url_part(call, |url| before(url, if url.contains(&b'?') { b"?" } else { b"#" }))
    }),
    function("extractURLParameter", 2..=2, |call| {
        call.expect(0, |ty| *ty == DataType::String)?;
        let label = Finder::new(&[&call.constant_bytes(1)?[..], b"="].concat()).into_owned();
        url_part(call, move |url| {
            let rest = &url[before(url, b"?#").len()..];
            let start = label.find_iter(rest).find(|&start| start > 0 && b"?#&".contains(&rest[start - 1]));
            start.map_or(b"", |start| before(&rest[start + label.needle().len()..], b"&#"))
        })
    }),
    function("extractURLParameters extractURLParameterNames", 1..=1, |call| {
        call.expect(0, |ty| *ty == DataType::String)?;
        let end: &[u8] = if call.name.ends_with("Names") { b"=" } else { b"" };
        Kernel::new(DataType::array(DataType::String), move |arguments| {
            Ok(string_arrays(arguments, 0, |url, push| for_each_parameter(url, &mut |pair| push(before(pair, end)))))
        })
    }),
    function("decodeURLComponent decodeURLFormComponent", 1..=1, |call| {
        let plus = if call.name.contains("Form") { b' ' } else { b'+' };
        on_string(call, move |mut text, out| {
            while let [first, rest @ ..] = text {
                let (byte, length) = match (first, rest) {
                    (b'%', &[high, low, ..]) if high.is_ascii_hexdigit() && low.is_ascii_hexdigit() => {
                        (hex_digit(high) << 4 | hex_digit(low), 3)
                    }
                    (b'+', _) => (plus, 1),
                    _ => (*first, 1),
                };
                out.push(byte);
                text = &text[length..];
            }
        })
    }),
    function("encodeURLComponent encodeURLFormComponent", 1..=1, |call| {
        let is_form = call.name.contains("Form");
        on_string(call, move |text, out| {
            for &byte in text {
                match byte {
                    b' ' if is_form => out.push(b'+'),
                    _ if byte.is_ascii_alphanumeric() || b"-_.~".contains(&byte) => out.push(byte),
                    _ => out.extend(format!("%{byte:02X}").bytes()),
                }
            }
        })
    }),
];

fn on_string(call: &Signature, write: impl Fn(&[u8], &mut Vec<u8>) + Send + Sync + 'static) -> Result<Kernel> {
    call.refuse_fixed_string(0, data::Code::ILLEGAL_COLUMN)?;
    transform(call, move |text, out| {
        write(text, out);
        data::check_text_size(out.len() as u64)
    })
}

fn url_part(call: &Signature, part: impl Fn(&[u8]) -> &[u8] + Send + Sync + 'static) -> Result<Kernel> {
    copying(call, Box::new(part))
}

type Part = dyn Fn(&[u8]) -> &[u8] + Send + Sync;

fn copying(call: &Signature, part: Box<Part>) -> Result<Kernel> {
    on_string(call, move |url, out| append(out, part(url)))
}

/// A parameter ends at `&` or `#`. A `?` in its name starts it afresh, and the last one counts only with a value.
fn for_each_parameter(url: &[u8], visit: &mut dyn FnMut(&[u8])) {
    let mut pairs =
        url.get(before(url, b"?#").len() + 1..).unwrap_or_default().split(|byte| b"&#".contains(byte)).peekable();
    while let Some(pair) = pairs.next() {
        let name = before(pair, b"=");
        if name.len() < pair.len() || pairs.peek().is_some() {
            visit(&pair[name.len() - after_last(name, b"?").len()..]);
        }
    }
}

/// Up to the first of one or two `ends`, if there are any.
pub fn before<'a>(text: &'a [u8], ends: &[u8]) -> &'a [u8] {
    let end = ends.first().zip(ends.last()).and_then(|(&first, &last)| memchr::memchr2(first, last, text));
    &text[..end.unwrap_or(text.len())]
}

pub fn after(text: &[u8], start: u8) -> &[u8] {
    memchr::memchr(start, text).map_or(b"", |place| &text[place + 1..])
}

fn after_last<'a>(text: &'a [u8], starts: &[u8]) -> &'a [u8] {
    &text[memchr::memrchr2(starts[0], starts[starts.len() - 1], text).map_or(0, |place| place + 1)..]
}

fn scheme(url: &[u8]) -> &[u8] {
    let length =
        url.iter().take_while(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'-' | b'.')).count();
    let is_scheme = url.len() >= length + 4 && url[0].is_ascii_alphabetic() && url[length] == b':';
    if is_scheme { &url[..length] } else { b"" }
}

/// ClickHouse takes for a host only a name with a dot inside it.
fn host(url: &[u8]) -> &[u8] {
    let rest = match (url, &url[scheme(url).len()..]) {
        ([b'/', b'/', rest @ ..], _) | (_, [b':', b'/', b'/', rest @ ..]) => rest,
        _ => url,
    };
    let (mut host, mut last_dot) = (0..rest.len(), None);
    for (place, byte) in rest.iter().enumerate() {
        match byte {
            b'.' => last_dot = Some(place),
            b'@' => host.start = place + 1,
            b':' | b'/' | b'?' | b'#' => {
                host.end = place;
                break;
            }
            b' ' | b'\t' | b'%' | b'&' | b';'..=b'>' | b'['..=b'^' | b'{'..=b'~' => return b"",
            _ => {}
        }
    }
    if last_dot.is_some_and(|dot| host.start <= dot && dot + 1 < host.end) { &rest[host] } else { b"" }
}

fn full_path(url: &[u8]) -> &[u8] {
    let path = &url[before(url, b"/").len()..];
    path.strip_prefix(b"//").map_or(path, |rest| &rest[before(rest, b"/").len()..])
}
