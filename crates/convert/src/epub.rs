//! EPUB books: web pages in the order of the spine.

use std::collections::{HashMap, HashSet};

use anyhow::{Context, ensure};

use super::document::{Document, NoText};
use super::package::{Package, resolve};
use super::{html, xml};

pub fn read(bytes: Vec<u8>, document: &mut Document) -> anyhow::Result<()> {
    let package = Package::open(&bytes)?;
    let index = addresses(&package.text("META-INF/container.xml")?, "rootfile", "full-path")?;
    let index = index.first().context("it names no book")?;
    // Books without DRM list their fonts here too.
    let locked = addresses(&package.optional_text(Some("META-INF/encryption.xml"))?, "CipherReference", "URI")?;
    package.offer_metadata(index, document);
    let source = package.text(index)?;
    let root = xml::parse(&source)?;
    let items = root.find_all("item").into_iter();
    let paths: HashMap<_, _> =
        items.filter_map(|item| Some((item.attribute("id")?, resolve(index, &item.attribute("href")?)))).collect();
    let mut seen = HashSet::new();
    for entry in root.find_all("itemref") {
        if let Some(path) = entry.attribute("idref").and_then(|id| paths.get(&id))
            && seen.insert(path)
            && !document.is_truncated()
        {
            ensure!(!locked.contains(path), NoText::Drm);
            let chapter = package.text(path).and_then(|page| html::parse(&page));
            document.extend(package.tolerate(chapter.map(|page| page.blocks)));
        }
    }
    package.outcome()
}

fn addresses(source: &str, element: &str, attribute: &str) -> anyhow::Result<Vec<String>> {
    let root = xml::parse(source)?;
    Ok(root.find_all(element).iter().filter_map(|found| Some(resolve("", &found.attribute(attribute)?))).collect())
}
