//! Tells a page's menus from its content.

use htmd::node::Node;

use super::{UNREAD_TAGS, lists};

const MENU_ROLES: &str = "navigation menu menubar search toolbar";
/// Words in a tag, class or id that mark a menu, provided that the element is mostly links.
const MENU_WORDS: &str = "nav navbar navbox navigation menu breadcrumb breadcrumbs sidebar aside header footer toolbar \
    dropdown pagination share social skip jump editsection headerlink";

#[derive(Clone, Copy, PartialEq)]
pub enum Menus {
    Kept,
    LeftOut,
}

impl Menus {
    pub fn hides(self, node: &Node, tag: &str) -> bool {
        self == Self::LeftOut && is_menu(node, tag)
    }
}

fn is_menu(node: &Node, tag: &str) -> bool {
    if tag == "nav" || node.attr("role").is_some_and(|role| lists(MENU_ROLES, &role)) {
        return true;
    }
    let names = [node.attr("class"), node.attr("id")];
    let mut words = names.iter().flatten().flat_map(|name| name.split([' ', '-', '_'])).chain([tag]);
    let is_content = |node: &Node| matches!(node.tag_name(), Some("h1" | "main" | "article" | "body"));
    let is_heading = |node: &Node| matches!(node.tag_name(), Some("h1" | "h2" | "h3" | "h4" | "h5" | "h6"));
    if !words.any(|word| lists(MENU_WORDS, word))
        || is_content(node)
        || is_heading(node)
        || node.find(is_content).is_some()
    {
        return false;
    }
    let (linked, all) = link_share(node, tag == "a");
    // A heading that links to itself is still the heading.
    let is_whole_heading =
        || node.parent().is_some_and(|parent| is_heading(&parent) && link_share(&parent, false).1 == all);
    linked * 2 >= all && !(all > 0 && is_whole_heading())
}

/// How many letters and digits are inside links, and how many in all.
fn link_share(parent: &Node, in_link: bool) -> (usize, usize) {
    let children = parent.children();
    let shares = children.iter().map(|node| match node.tag_name() {
        Some(tag) if tag == "nav" || lists(UNREAD_TAGS, tag) => (0, 0),
        Some(tag) => link_share(&node, in_link || matches!(tag, "a" | "button" | "label")),
        None => {
            let letters = node.text().map_or(0, |text| text.chars().filter(|c| c.is_alphanumeric()).count());
            (if in_link { letters } else { 0 }, letters)
        }
    });
    shares.fold((0, 0), |sum, share| (sum.0 + share.0, sum.1 + share.1))
}
