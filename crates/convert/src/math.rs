//! Equations on one line, as they would be typed: `1/2+x^3`. Office has its own markup for them; the rest use MathML.

use super::xml::Element;

/// In brackets, unless it is one number or one name.
pub fn grouped(term: &str) -> String {
    let term = term.trim();
    let unsigned = term.trim_start_matches(['-', '−', '+']);
    let is_number = unsigned.chars().all(|c| c.is_numeric() || matches!(c, '.' | ','));
    let is_bracketed = term.strip_prefix('(').is_some_and(|rest| rest.find(')') == rest.len().checked_sub(1));
    if is_number || is_bracketed || unsigned.chars().all(char::is_alphabetic) {
        term.into()
    } else {
        format!("({term})")
    }
}

fn fraction(numerator: &str, denominator: &str) -> String {
    format!("{}/{}", grouped(numerator), grouped(denominator))
}

fn scripted(base: &str, below: &str, above: &str) -> String {
    let script =
        |sign, script: &str| if script.is_empty() { String::new() } else { format!("{sign}{}", grouped(script)) };
    let base = if base.contains(['+', '-', '−', '/']) { grouped(base) } else { base.into() };
    [base, script('_', below), script('^', above)].concat()
}

fn root(degree: &str, radicand: &str) -> String {
    if degree.is_empty() { format!("√{}", grouped(radicand)) } else { scripted(radicand, "", &fraction("1", degree)) }
}

/// Terms side by side. A space keeps one and a half from reading `11/2`.
fn sequence(terms: impl IntoIterator<Item = String>) -> String {
    let (mut line, mut is_open_ended) = (String::new(), false);
    for term in terms.into_iter().filter(|term| !term.is_empty()) {
        let touches = line.ends_with(char::is_alphanumeric) && term.starts_with(char::is_alphanumeric);
        if touches && (is_open_ended || term.contains('/')) {
            line.push(' ');
        }
        is_open_ended = term.contains(['/', '^', '_', '√']);
        line.push_str(&term);
    }
    line
}

/// An element of Office Math.
pub fn office(element: &Element) -> String {
    let part = |name| element.at(&[name]).map(office).unwrap_or_default();
    let sign = |holder, name, usual: &str| {
        element.at(&[holder, name]).and_then(|sign| sign.attribute("val")).unwrap_or(usual.into()).into_owned()
    };
    let joined = |name, separator: &str| element.children(name).map(office).collect::<Vec<_>>().join(separator);
    match element.name() {
        "t" => element.text(),
        "del" => String::new(),
        "f" => fraction(&part("num"), &part("den")),
        "sSup" | "sSub" | "sSubSup" => scripted(&part("e"), &part("sub"), &part("sup")),
        "limLow" => scripted(&part("e"), &part("lim"), ""),
        "limUpp" => scripted(&part("e"), "", &part("lim")),
        "rad" => root(&part("deg"), &part("e")),
        "nary" => format!("{} {}", scripted(&sign("naryPr", "chr", "∫"), &part("sub"), &part("sup")), part("e")),
        "func" => format!("{} {}", part("fName"), part("e")),
        "d" => {
            [sign("dPr", "begChr", "("), joined("e", &sign("dPr", "sepChr", "|")), sign("dPr", "endChr", ")")].concat()
        }
        "m" => joined("mr", "; "),
        "mr" => joined("e", ", "),
        "eqArr" => joined("e", "; "),
        _ => sequence(element.elements().map(office)),
    }
}

/// An element of MathML, given what its children read as.
pub fn mathml(name: &str, parts: Vec<String>) -> String {
    match (name, &parts[..]) {
        ("annotation" | "annotation-xml" | "mphantom", _) => String::new(),
        ("mfrac", [numerator, denominator]) => fraction(numerator, denominator),
        ("msup" | "mover", [base, above]) => scripted(base, "", above),
        ("msub" | "munder", [base, below]) => scripted(base, below, ""),
        ("msubsup" | "munderover", [base, below, above]) => scripted(base, below, above),
        ("mroot", [radicand, degree]) => root(degree, radicand),
        ("msqrt", _) => root("", &sequence(parts)),
        ("mfenced", _) => format!("({})", parts.join(", ")),
        ("mtable", _) => parts.join("; "),
        ("mtr", _) => parts.join(", "),
        _ => sequence(parts),
    }
}

pub fn mathml_of(element: &Element) -> String {
    let own_text = Some(element.text().trim().to_owned()).filter(|text| !text.is_empty());
    mathml(element.name(), own_text.into_iter().chain(element.elements().map(mathml_of)).collect())
}
