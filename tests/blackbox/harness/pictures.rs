use std::fs;
use std::process::Command;

use super::Home;

/// A picture of one line of text.
pub fn picture(home: &Home, text: &str) -> Vec<u8> {
    let font = "/Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>";
    let content = format!("BT /F 12 Tf 20 40 Td ({text}) Tj ET");
    let pdf = format!(
        "%PDF-1.4\n1 0 obj\n<</Type/Catalog/Pages 2 0 R>>\nendobj\n2 0 obj\n<</Type/Pages/Kids[3 0 R]/Count 1>>\nendobj\n\
         3 0 obj\n<</Type/Page/Parent 2 0 R/MediaBox[0 0 400 100]/Resources<<{font}>>/Contents 4 0 R>>\nendobj\n\
         4 0 obj\n<</Length {}>>\nstream\n{content}\nendstream\nendobj\ntrailer\n<</Root 1 0 R>>\n",
        content.len()
    );
    fs::write(home.path().join("page.pdf"), pdf).unwrap();
    Command::new("pdftoppm").args(["-r", "200", "-png"]).arg(home.path().join("page.pdf")).output().unwrap().stdout
}
