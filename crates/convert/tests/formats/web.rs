use crate::samples::epub;
use crate::{convert, markdown, problem};

#[test]
fn a_saved_page_loses_its_scripts_styles_menus_and_embedded_images() {
    let page = r##"<title>Le guide</title><style>p{}</style><script>track()</script><body class="has-sidebar">
        <nav>Accueil</nav><div class="top-menu"><a href="/a">Produits</a> <a href="/b">Contact</a></div>
        <h2 class="header"><a href="#t">Tarifs</a></h2><div class="menu">Soupe du jour</div>
        <p>Voir <a href="/x">cette
        <b>pa</b>ge</a><img src="data:image/png;base64,AAAA" alt="Plan du site"> ici.
        <ol start="3"><li>un<ul><li>deux</ul></ol><pre>a
  ```</pre>"##;
    let converted = convert("html", page);
    assert_eq!(converted.title.unwrap(), "Le guide");
    assert_eq!(
        converted.markdown,
        "## Tarifs\n\nSoupe du jour\n\nVoir cette page ici.\n\nPlan du site\n\n3. un\n    - deux\n\n````\na\n  ```\n````\n"
    );
}

#[test]
fn highlighted_code_keeps_its_lines() {
    assert_eq!(
        markdown("html", "<pre><div>one</div><div>two<br></div><div>three</div></pre>"),
        "```\none\ntwo\nthree\n```\n"
    );
}

#[test]
fn data_tables_keep_their_columns_and_layout_tables_dissolve() {
    let data = "<table><tr><td rowspan=2>a<td>b<tr><td>c</table>";
    let page = format!("<table><tr><td>Side<td><h1>News</h1>{data}</table>");
    assert_eq!(markdown("html", page), "Side\n\n# News\n\n| a | b |\n| --- | --- |\n| | c |\n");
}

#[test]
fn a_declared_charset_counts_only_when_the_bytes_are_not_utf8() {
    assert_eq!(markdown("html", b"<meta charset=iso-8859-15>5 \xa4"), "5 €\n");
    assert_eq!(markdown("html", "<meta charset=iso-8859-15>5 €"), "5 €\n");
}

#[test]
fn placeholder_titles_are_dropped() {
    for title in ["Untitled", "Sans titre 1", "Document1", "Présentation PowerPoint", "offre_v2.docx", r"C:\a\b", "42"]
    {
        assert_eq!(convert("html", format!("<title>{title}</title>")).title, None, "{title}");
    }
}

#[test]
fn a_book_follows_its_spine() {
    let converted = convert("epub", epub(""));
    assert_eq!(converted.title.unwrap(), "Le Phare");
    assert_eq!(converted.markdown, "# Début\n\nIl pleut.\n\n## Fin\n");
}

#[test]
fn drm_is_reported_but_a_scrambled_font_is_not() {
    let lock = |path| epub(&format!(r#"<encryption><CipherReference URI="{path}"/></encryption>"#));
    assert!(problem("epub", lock("book/fin.xhtml")).contains("DRM"));
    assert_eq!(convert("epub", lock("book/font.otf")).problem, None);
}

#[test]
fn a_strike_is_kept_however_it_is_styled() {
    for page in [
        "<p style='TEXT-DECORATION: LINE-THROUGH'>30",
        "<STYLE>/* old */ .a{text-decoration:line-through}.a{color:red}</STYLE><p class=a>30",
        "<table><tbody style='text-decoration:line-through'><tr><td>30</table>",
    ] {
        assert_eq!(markdown("html", page), "~~30~~\n", "{page}");
    }
    let undone = "<style>.a{text-decoration:line-through}.a{text-decoration:none}</style><p class=a>30";
    assert_eq!(markdown("html", undone), "30\n");
    assert_eq!(markdown("html", "<pre><del>30</del>45\n  10<sup>6</sup></pre>"), "```\n~~30~~ 45\n  10^6\n```\n");
}

#[test]
fn an_exponent_is_not_taken_for_an_ending() {
    let page =
        "e<sup>(x+1)</sup> x<sup>e</sup> (a+b)<sup>d</sup> 2<sup>e</sup> XX<sup>e</sup> n<sup>o</sup> D<sup>r</sup>";
    assert_eq!(markdown("html", page), "e^(x+1) x^e (a+b)^d 2e XXe no Dr\n");
}

#[test]
fn a_drop_down_list_shows_its_first_entry_unless_another_is_chosen() {
    let page = "<select><option>Mensuel<option>Annuel</select><select multiple><option>Lyon</select>";
    assert_eq!(markdown("html", page), "Mensuel\n");
}
