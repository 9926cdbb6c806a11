use super::*;

fn follow(reference: &Reference) -> Option<Target> {
    match reference.destination.split('#').next()? {
        tag if reference.kind == ReferenceKind::Tag => Some(Target::Page(format!("/read/?tag={tag}"))),
        "plan" => Some(Target::Page("/read/plan.md".into())),
        "a.png" => Some(Target::Image("/image/a.png".into())),
        other => block_reference(other).map(|_| Target::Block { url: "/read/b.md".into(), words: "Its words".into() }),
    }
}

fn html_in(dialect: Dialect, text: &str) -> String {
    render(text, Options { dialect, ..Options::default() }, follow).html.replace('\n', "")
}

fn html(text: &str) -> String {
    html_in(Dialect::Note, text)
}

#[track_caller]
fn holds(html: String, expected: &str) {
    assert!(html.contains(expected), "{html}");
}

#[test]
fn links_lead_to_headings_and_blocks_and_images_keep_their_width() {
    holds(html("[[plan#Été 2027|see]]"), "<a href=\"/read/plan.md#h-ete-2027\">see</a>");
    holds(html("[[plan#^A1]] [[#^b]]"), "<a href=\"/read/plan.md#b-a1\">plan › A1</a> <a href=\"#b-b\">b</a>");
    holds(html("![[a.png|300]]"), "<img src=\"/image/a.png\" alt=\"\" width=\"300\"");
    holds(html("(see https://example.org/a_b_c?d=1&e)."), ">https://example.org/a_b_c?d=1&#38;e</a>).");
    holds(html("# A\n# A"), "<h1 id=\"h-a_2\">");
    holds(html("![](https://example.org/x.png)"), ">https://example.org/x.png</a>");
    holds(html("a #tag, C# `#no`"), "<a class=\"tag\" href=\"/read/?tag=tag\">#tag</a>, C# <code>#no</code>");
    assert!(!html("![3](a.png)").contains("width"));
    assert!(!html("`https://example.org`\n\n    https://example.org").contains("<a"));
}

#[test]
fn a_formula_is_typeset_and_a_price_is_not() {
    holds(html("$a*(b*c)$"), "∗</mo><mi>c</mi>");
    holds(html("> $$\n> x % why\n> =\n> y\n> $$"), "<math display=\"block\"><mi>x</mi><mo>=</mo><mi>y</mi></math>");
    holds(html("$\\nosuchthing <b>$"), "<code>\\nosuchthing &#60;b&#62;</code>");
    holds(html("US$5 [[plan]] US$10, and $x$"), "US$5 <a href=\"/read/plan.md\">plan</a> US$10, and <math>");
    holds(html("H$_2$O at 10$^{-3}$"), "</math>O at 10<math>");
    holds(html("$a < b \\& \\text{c > d}$"), "</math>");
    holds(html("$\\operatorname{<b><textarea>}$"), "<code>");
    for text in ["5$/h ou 6$/h", "$HOME/$USER"] {
        assert_eq!(html(text), format!("<p>{text}</p>"));
    }
}

#[test]
fn the_deepest_formula_fits_its_stack() {
    for (opening, closing) in [("{", "}"), ("x^{", "}"), ("\\sqrt", ""), ("\\left(", "\\right)")] {
        let depth = 3990 / (opening.len() + closing.len());
        holds(html(&format!("$${} x{}$$", opening.repeat(depth), closing.repeat(depth))), "<math");
    }
}

#[test]
fn a_note_reads_as_in_obsidian() {
    for (text, expected) in [
        ("one\ntwo", "<p>one<br />two</p>"),
        ("==a **b**== and a == b == c", "<p><mark>a <strong>b</strong></mark> and a == b == c</p>"),
        ("*==a* b== <b>c</b> <i>d", "<p><em>==a</em> b== <b>c</b> &#60;i&#62;d</p>"),
        ("a %%b%% c `%%d%%`\n%%\ne\n\n# f\n%%\ng", "<p>a  c <code>%%d%%</code><br />g</p>"),
        ("100%% sure\n\n5%% off", "<p>100%% sure</p><p>5%% off</p>"),
        ("Said. ^a1", "<p><span id=\"b-a1\"></span>Said.</p>"),
        ("x\n\n> q\n\n^q", "<p>x</p><span id=\"b-q\"></span><blockquote><p>q</p></blockquote><p></p>"),
        ("2 ^3 is x^2", "<p>2 ^3 is x^2</p>"),
        (
            "> [!TIP]\n> Do.",
            "<div class=\"callout\" data-kind=\"tip\"><p class=\"callout-title\">Tip</p><p>Do.</p></div>",
        ),
        (
            "> [!faq]- **Why**?\n> - a",
            "<details class=\"callout\" data-kind=\"faq\"><summary><strong>Why</strong>?</summary><ul><li>a</li></ul></details>",
        ),
    ] {
        assert_eq!(html(text), expected, "{text}");
    }
    assert_eq!(html_in(Dialect::Standard, "one\n==two== #a"), "<p>one==two== #a</p>");
}

#[test]
fn a_page_reads_as_in_logseq() {
    let id = "5feb30e3-fedc-4c2a-aa03-b44020c21c68";
    let page = format!(
        "- ^^One^^\n  id:: {id}\n  collapsed:: true\n  by:: [[plan]]\n  :LOGBOOK:\n  CLOCK: x\n  :END:\n\
         \t- #+BEGIN_SRC sh\n\t  a:: b\n\t  #+END_SRC\n\t- #+BEGIN_NOTE\n\t  See (({id})), [it]((({id}))).\n\t  #+END_NOTE\n\
         - {{{{query [[a]]}}}} ![x](a.png){{:height 9}}\n"
    );
    let html = html_in(Dialect::Logseq, &page);
    let link = format!("<a href=\"/read/b.md#b-{id}\">");
    for expected in [
        &format!("<span id=\"b-{id}\"></span>"),
        "<mark>One</mark><br /><em>by:</em> <a",
        "<code>a:: b</code>",
        &format!("Note</p><p>See {link}Its words</a>, {link}it</a>.</p></div>"),
        "<code>{{query [[a]]}}</code> <img",
    ] {
        holds(html.clone(), expected);
    }
    holds(
        html_in(Dialect::Logseq, "- id:: INV-204\n- card-number:: 4111"),
        "INV-204</li><li><em>card-number:</em> 4111",
    );
    assert_eq!(html_in(Dialect::Logseq, "$\\frac{{a}}{b}$"), self::html("$\\frac{{a}}{b}$"));
    assert!(!["collapsed", "CLOCK", "#+", "height"].iter().any(|raw| html.contains(raw)), "{html}");
}

#[test]
fn a_hit_opens_at_its_word_and_a_task_knows_its_line() {
    let marked = Marked::new("Zèbre");
    let options = |focus| Options {
        dialect: Dialect::Note,
        role: Role::Tickable { first_line: 10 },
        marked: Some(&marked),
        focus: Some(focus),
    };
    let text = "%%\nzèbre\n%%\n- [ ] *a* un zèbre\n\n```\nx\nZÈBRE\n```\n";
    let found = "<span id=\"passage\"></span><mark class=\"found\">";
    holds(render(text, options(3), follow).html, &format!("</em> un {found}zèbre</mark>"));
    holds(render(text, options(7), follow).html, &format!("x\n{found}ZÈBRE"));
    holds(render(text, options(0), follow).html, "data-line=\"13\" data-text=\"- [ ] *a* un zèbre\"");
    assert_eq!(render_plain("a\n<zèbre>", options(1)), format!("a\n&#60;{found}zèbre</mark>&#62;"));
}

#[test]
fn a_section_or_a_block_is_found_by_its_id() {
    let text =
        "What's *new*\n---\na\n### b\n## C\n- d\n\t- e ^one\n\t\t- f\n\t- g\n\n| h |\n|---|\n\n^two\n\ni\nj ^three\n";
    let found = ["h-whats-new", "b-one", "b-two", "b-three"].map(|id| excerpt_at(text, id).unwrap());
    assert_eq!(
        found.each_ref().map(|text| text.trim()),
        ["What's *new*\n---\na\n### b", "- e ^one\n\t- f", "| h |\n|---|", "i\nj ^three"]
    );
    assert_eq!(place_of(text, "b-four"), None);
}

#[test]
fn no_mixture_of_markup_yields_a_script_or_a_foreign_address() {
    let pieces: Vec<&str> = "<script>¦<img src=x onerror=y>¦<!--¦-->¦[¦]¦](¦)¦![¦[[¦]]¦|¦\n¦\n\n¦\"¦javascript:x¦https://x/\"onclick=\"y¦//x¦\
        a.png¦plan¦# ¦```¦[^¦]: ¦<¦>¦|:-:|¦ ¦$¦$$¦\\href{¦\\text{¦\\label{¦\\operatorname{¦\\color{red}¦}¦{¦==¦%%¦> [!¦- [ ] ¦ ^a¦é¦<b>¦</b>¦#¦\
        #+BEGIN_NOTE¦a:: ¦{{¦}}¦\t- "
        .split('¦')
        .collect();
    let (mut random, marked) = (fastrand::Rng::with_seed(6), Marked::new("x é plan"));
    let hostile = [
        "$\\operatorname{<form/action=x><a/href=y>z</a></form>}$",
        "$\\href{javascript:x}{\" onclick=\"y}$",
        "$$\\begin{align}x\\label{\" onclick=\"y}\\end{align}$$",
    ]
    .map(String::from);
    let mixed = (0..20_000).map(|_| (0..random.usize(..12)).map(|_| pieces[random.usize(..pieces.len())]).collect());
    for (number, text) in hostile.into_iter().chain(mixed).enumerate() {
        let dialect = [Dialect::Note, Dialect::Logseq][number % 2];
        let options =
            Options { dialect, role: Role::Tickable { first_line: 0 }, marked: Some(&marked), focus: Some(1) };
        let _ = (excerpt_at(&text, "b-a"), excerpt_at(&text, "h-plan"), words_of(&text, dialect));
        for tag in render(&text, options, follow).html.split('<').skip(1).filter_map(|rest| rest.split('>').next()) {
            let names: String = tag.split('"').step_by(2).collect();
            let name = names.trim_start_matches('/').split(' ').next().unwrap();
            let known = "p a b br em del sup div span pre code img input ul li h1 h2 blockquote details summary table thead tbody tr th td";
            assert!(
                name.starts_with('m') && name != "meta" || known.split(' ').any(|own| own == name),
                "{text:?}: {tag}"
            );
            assert!(!names.contains(" on") && !names.contains(" style"), "{text:?}: {tag}");
            let after = |name| tag.split_once(name).map(|(_, value)| value);
            assert!(after(" src=\"").is_none_or(|url| url.starts_with("/image/")), "{text:?}: {tag}");
            let allowed = |url: &str| {
                ["#", "\"", "/read/", "/image/", "https:", "mailto:"].iter().any(|start| url.starts_with(start))
            };
            assert!(after(" href=\"").is_none_or(allowed), "{text:?}: {tag}");
        }
    }
}
