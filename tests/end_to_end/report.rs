//! The HTML pages, in a real browser.

use std::fs;

use serde_json::{Map, Value, json};

use crate::browser::Browser;
use crate::sandbox::*;

const IDS: &str = "#grid tbody th";

fn report_of(runs: &[String], sandbox: &Sandbox) -> Browser {
    sandbox.misfire(&["report", "--out", "."]).args(runs).exits(0);
    Browser::start(&sandbox.path(""))
}

/// Writes a run manifest for each platform, and returns their names.
fn made_up(sandbox: &Sandbox, platforms: impl IntoIterator<Item = (String, Value)>) -> Vec<String> {
    let write = |(number, (platform, results)): (usize, (String, Value))| {
        let run = json!({"format": 1, "platform": platform, "arch": ARCH, "packages": {}, "results": results});
        sandbox.write(format!("{number}.json"), &run.to_string());
        format!("{number}.json")
    };
    platforms.into_iter().enumerate().map(write).collect()
}

#[test]
#[ignore = "needs `cargo xtask test`"]
fn a_difference_is_found_and_opened_by_keyboard_and_the_address_brings_it_back() {
    let sandbox = Sandbox::with(&[]);
    let platforms = ["mpich-4", "openmpi-5", "cuda-12", "rocm-5", "opencl-pocl", "nogpu"];
    let mut browser = report_of(&platforms.map(real_manifest_path), &sandbox);
    browser.open("index.html");
    browser.press(&["/", "graph_neighbors_count rank=size"]);
    assert!(browser.texts(IDS).len() > 1);
    browser.press(&["Tab", "Tab", "Tab", " "]);
    assert_eq!(browser.texts(IDS), [OFF_BY_ONE]);
    assert_eq!(browser.texts("#grid thead th"), ["Scenario", "mpich-4", "openmpi-5"]);

    browser.press(&["Tab", "Tab", "Tab", "Tab", "Tab", "ArrowRight", "Enter"]);
    assert_eq!(browser.texts("dialog[open] h2"), [format!("{OFF_BY_ONE} on openmpi-5")]);
    browser.press(&["Escape"]);
    assert_eq!(browser.texts("#grid :focus"), ["success"]);

    let address = browser.eval("location.hash");
    browser.open(&format!("index.html{}", address.as_str().unwrap()));
    assert_eq!(browser.texts(IDS), [OFF_BY_ONE]);
    assert_eq!(browser.texts("form:has([name=differs]:checked), dialog[open]").len(), 1);

    browser.open(&format!("index.html#id={OFF_BY_ONE}&platform=mpich-4"));
    assert_eq!(browser.texts("dialog h3 code"), ["MPI_ERR_RANK"; 2]);
    let [message, _, rerun, reproducer] = &browser.texts("dialog pre")[..] else { panic!() };
    assert_says(message, "Invalid rank");
    assert_says(reproducer, "TEST(MPI_Graph_neighbors_count(graph, size,");
    browser.screenshot("cell");
    let words = shlex::split(rerun).unwrap();
    let rerun = Sandbox::with(&["mpich-4"]);
    assert_says(&rerun.misfire(&[]).args(&words[1..]).exits(0), "1 scenario: 1 reported");

    browser.open("index.html#id=mpi/coll/MPI_Allreduce/op-differs&platform=mpich-4");
    assert_says(&browser.texts("dialog pre").concat(), "the ranks disagree on op in MPI_Allreduce");

    browser.open("index.html#q=MPI_Alltoallv/valid,count");
    browser.eval("document.querySelector('#grid a').click()");
    assert_eq!(browser.texts("dialog[open] h2"), ["MPI_Alltoallv"]);
    assert_eq!(browser.texts("dialog table:first-of-type td"), ["mpich-4", "openmpi-5"]);
    assert_says(&browser.texts("dialog p").concat(), "section 6.8");
    assert_says(&browser.texts("dialog p").concat(), "Way round: pass the addresses");
    browser.screenshot("explanation");
    browser.open(&format!("index.html#explain={OFF_BY_ONE}"));
    assert_eq!(browser.texts("dialog[open] th"), ["MPI_ERR_RANK", "success"]);

    let mut backgrounds = Vec::new();
    for scheme in ["light", "dark"] {
        browser.prefer(scheme);
        browser.open("index.html#area=mpi/topo&differs=1&q=graph");
        backgrounds.push(browser.eval("getComputedStyle(document.body).backgroundColor"));
        browser.screenshot(scheme);
    }
    assert_ne!(backgrounds[0], backgrounds[1]);
    let signs = "new Set([...document.querySelectorAll('#legend *')].map(e => getComputedStyle(e, '::before').content)).size";
    assert_eq!(browser.eval(signs), misfire_catalog::Verdict::ALL.len() + ["unmeasured"].len());

    let page = sandbox
        .misfire(&["diff", "--format=html"])
        .args(["mpich-4", "openmpi-5"].map(real_manifest_path))
        .exits(1);
    sandbox.write("diff.html", &page);
    browser.prefer("light");
    browser.open("diff.html");
    assert!(browser.texts("details li").contains(&OFF_BY_ONE.to_owned()));
    assert!(browser.texts("tr:has(.badge) th code").contains(&"libmpich12".to_owned()));
    browser.screenshot("diff");
    browser.assert_self_contained();
}

#[test]
#[ignore = "needs `cargo xtask test`"]
fn each_filter_keeps_just_its_scenarios() {
    let sandbox = Sandbox::with(&[]);
    let grid = [
        ("m/x/F/agree", ["E", "E", "E"]),
        ("m/x/F/all-differ", ["E", "hang", "abort"]),
        ("m/x/F/only-c", ["E", "E", "abort"]),
        ("m/xy/F/skip", ["E", "E", "skipped(old)"]),
    ];
    let results = |column: usize| {
        Map::from_iter(grid.map(|(id, row)| (id.to_owned(), json!({"outcome": row[column]}))))
    };
    let runs = made_up(
        &sandbox,
        ["a", "b", "c"]
            .iter()
            .zip(0..)
            .map(|(name, column)| (name.to_string(), results(column).into())),
    );
    let mut browser = report_of(&runs, &sandbox);
    for (filters, expected) in [
        ("differs=1", "all-differ only-c"),
        ("differs=1&hide=c", "all-differ"),
        ("only=c", "only-c"),
        ("only=a", ""),
        ("verdict=hung", "all-differ"),
        ("verdict=fatal&on=b", ""),
        ("area=m/x&page=99", "agree all-differ only-c"),
        ("q=OLD", "skip"),
    ] {
        browser.open(&format!("index.html#{filters}"));
        let ids = browser.texts(IDS);
        assert_eq!(
            Vec::from_iter(ids.iter().flat_map(|id| id.rsplit('/').next())).join(" "),
            expected,
            "{filters}"
        );
    }
    assert_eq!(browser.texts(".bar:last-of-type button"), ["1", "1", "2"]);
    browser.assert_self_contained();
}

#[test]
#[ignore = "needs `cargo xtask test`"]
fn text_from_a_run_stays_text() {
    let sandbox = Sandbox::with(&[]);
    let text = "</script><!--<script><img src=x onerror=alert(1)>'\"&amp;";
    let result = json!({"outcome": text, "ranks": [{"messages": [text], "output": text}]});
    let runs = made_up(&sandbox, [(); 2].map(|()| (text.to_owned(), json!({text: result}))));
    let mut browser = report_of(&runs, &sandbox);
    browser.open("index.html");
    browser.eval("document.querySelector('#grid button').click()");
    assert_eq!(browser.texts("#grid thead th")[1..], [text, &format!("{text} #2")]);
    assert_eq!(browser.texts("#grid tbody :is(th, td)"), [text; 3]);
    let blocks = browser.texts("dialog pre");
    assert_eq!(blocks[..2], [text; 2]);
    assert!(shlex::split(&blocks[2]).unwrap().contains(&text.to_owned()));
    assert!(browser.texts("img").is_empty());
    browser.assert_self_contained();
}

#[test]
#[ignore = "needs `cargo xtask test`"]
fn two_thousand_scenarios_by_twenty_platforms_are_drawn_a_page_at_a_time() {
    let sandbox = Sandbox::with(&[]);
    let real = ["mpich-4", "openmpi-5"].map(|name| {
        Map::from_iter(
            real_manifest(name)["results"].as_object().unwrap().clone().into_iter().take(2000),
        )
    });
    let runs =
        made_up(&sandbox, (0..20).map(|n| (format!("platform-{n}"), real[n % 2].clone().into())));
    let mut browser = report_of(&runs, &sandbox);
    browser.open("index.html#page=20");
    assert_eq!(browser.texts("#count"), ["1901–2000 of 2000 scenarios"]);
    assert_eq!(browser.texts("#grid td").len(), 100 * 20);
    browser.press(&[
        "/",
        "Tab",
        "Tab",
        "Tab",
        "Tab",
        "Tab",
        "Tab",
        "Tab",
        "Tab",
        "ArrowDown",
        "End",
        "Enter",
    ]);
    assert_eq!(
        browser.texts("dialog[open] h2"),
        [format!("{} on platform-19", real[0].keys().nth(1901).unwrap())]
    );
    browser.press(&["Escape"]);
    browser.screenshot("wide");
    assert!(fs::metadata(sandbox.path("index.html")).unwrap().len() < 5 << 20);

    // For docs/benchmarks.md; a test makes no claim about time.
    let timing = "(async () => { const start = performance.now(); document.querySelector('[name=differs]').click();
        await new Promise(done => requestAnimationFrame(() => setTimeout(done)));
        return [performance.getEntriesByType('navigation')[0].loadEventEnd, performance.now() - start].map(Math.round); })()";
    println!("milliseconds to load, and to filter and redraw: {}", browser.eval(timing));
    browser.assert_self_contained();
}
