//! The page that `eval --report` writes.

use rand::RngExt;

use crate::home::Home;

/// The page, which must need no other file and hold no markup of the user's.
fn page(home: &Home, name: &str) -> String {
    let page = home.text(name);
    let links = page.split(" src=\"").skip(1);
    assert!(links.into_iter().all(|link| link.starts_with("data:image/")) && !page.contains("href"));
    assert!(!page.contains("<script") && !page.contains("<em") && !page.contains('\x1b'));
    page
}

#[test]
fn a_table_gets_its_scores_curves_and_columns_with_the_users_text_as_text() {
    let home = Home::new();
    home.table("t.csv", "<script>a,b\x1b,label", 300, |_, random| {
        let a = random.random_range(0..100);
        let label = if a + random.random_range(0..30) > 80 { "<em>&" } else { "no" };
        format!("{a},{},{label}", ["<em>x", "y"][random.random_range(0..2)])
    });
    home.run("train t.csv --model logistic --out model");
    let accuracy = home.run("eval model t.csv --json --report r.html").figure("accuracy");
    let page = page(&home, "r.html");
    let headline = format!("<b>{:.1}%</b><span>95% interval", 100.0 * accuracy);
    for part in [
        &*headline,
        "Average precision",
        "Confusion matrix",
        "&lt;em&gt;&amp;",
        "&lt;script&gt;a",
        "<td>line ",
    ] {
        assert!(page.contains(part), "{part}");
    }
    // Precision and recall, ROC, importance and learning.
    assert_eq!(page.matches("<svg").count(), 4);
    home.run("eval model t.csv --report r.html");
    home.write("mine.html", "mine")
        .refuses("eval model t.csv --report mine.html", &["mine.html", "will not be replaced"]);
    home.refuses("eval model t.csv --report r.pdf", &["name it r.html"]);
    home.refuses("eval model t.csv --report nowhere/r.html", &["nowhere"]);
}

#[test]
fn regression_gets_residuals_and_photos_get_their_worst_mistakes() {
    let home = Home::new();
    home.table("t.csv", "x,target", 200, |row, random| {
        format!("{row},{:.2}", row as f64 + random.random::<f64>())
    });
    home.run("train t.csv --model linear --out model");
    home.run("eval model t.csv --report t.html");
    assert!(
        ["Residuals", "Predicted against true", "R²"].iter().all(|part| page(&home, "t.html").contains(part))
    );

    home.photos("p/train/CLASS/N.png", 10).photos("p/test/CLASS/N.png", 3);
    std::fs::rename(home.path("p/test/red/0.png"), home.path("p/test/blue/<em>.png")).unwrap();
    home.run("train p --model logistic --out photos");
    home.run("eval photos p --report p.html");
    let page = page(&home, "p.html");
    assert!(page.matches("data:image/jpeg").count() == 1 && page.contains("&lt;em&gt;.png"));
}
