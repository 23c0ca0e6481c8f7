//! `--report`, with its page in a real browser.

use serde_json::json;
use testkit::lab::{Reply, Server, model};
use testkit::*;

use crate::evidence::{RULE, extract, inbox, project};
use crate::report::{browser, dom, tags, without_policy};

const INVOICE: &[u8] = include_bytes!("../../../../examples/inbox/invoice.pdf");

/// What `script` returns, once the page's own has run.
fn evaluate(browser: &str, page: &str, script: &str) -> String {
    let probe = format!(
        "<script>addEventListener('load', async () => {{ document.title = await (async () => {{ {script} }})() }})</script></body>"
    );
    let dom = dom(browser, &without_policy(page).replace("</body>", &probe));
    dom.split("<title>").nth(1).unwrap().split("</title>").next().unwrap().into()
}

#[test]
#[ignore = "needs Chromium"]
fn doubtful_results_come_first_and_keys_work_through_them() {
    let Some(browser) = browser() else { return };
    let (project, _server) = project();
    inbox(&project);
    project.write("inbox/empty.html", "");
    let arguments = ["--check", RULE, "inbox", "--report", "inbox/review.html"];
    assert_eq!(extract(&project, &arguments).expect(3).lines().len(), 5);
    assert_eq!(extract(&project, &arguments).expect(3).lines().len(), 5);
    let page = project.read("inbox/review.html");
    let guarded = dom(browser, &page);
    for part in [
        "3 to review",
        "5 shown, 0 seen",
        "| Nails | <mark>34,50</mark> |",
        RULE,
        "it has 999 against 1234.5",
    ] {
        assert_has(&guarded, part);
    }

    let script = "
        const press = (key) => document.activeElement.dispatchEvent(new KeyboardEvent('keydown', { key, bubbles: true }));
        const name = (job) => job.querySelector('.id').textContent.slice(6, -5);
        const visible = () => jobs.filter((job) => job.checkVisibility()).map(name).join(',');
        const after = (key) => (press(key), name(document.activeElement.closest('.job')) + ':' + (document.activeElement.querySelector('dt')?.textContent ?? ''));
        const set = (control, change) => (Object.assign(control, change), control.dispatchEvent(new Event('input', { bubbles: true })), visible());
        return [visible(), ...'jnnpjk'.split('').map(after), after('x'), set(unseen, { checked: true }),
            set(kind, { value: 'not_found' }), set(kind, { value: '' }) && set(words, { value: 'GOOD hammer' })].join(' ');";
    assert_eq!(
        evaluate(browser, &page, script),
        "invent,misread,omit,empty,good invent: invent:total misread:total invent:total misread: invent: \
        misread: misread,omit,empty,good misread good"
    );
}

#[test]
#[ignore = "needs Chromium"]
fn a_value_of_a_pdf_is_framed_on_a_picture_of_its_place() {
    let Some(browser) = browser() else { return };
    let (project, _server) = Project::with_socket_model(|request| {
        model::says(request, json!({"total": 284.5, "fee": 7.77}))
    });
    project.write("invoice.pdf", INVOICE);
    let arguments = [
        "extract",
        "--fields",
        "total:number, fee:number",
        "invoice.pdf",
        "--report",
        "review.html",
    ];
    let place = &project.call(&arguments).expect(0).json()["evidence"]["/total"];
    assert_eq!((&place["page"], place["box"].as_array().unwrap().len()), (&json!(1), 4));
    // The frame has ink in it, and none on its left edge, which lies in the space before the amount.
    let script = "
        const image = new Image();
        await new Promise((loaded) => Object.assign(image, { onload: loaded, src: document.images[0].src }));
        const pixels = new OffscreenCanvas(image.width, image.height).getContext('2d');
        pixels.drawImage(image, 0, 0);
        const [x, y, width, height] = ['x', 'y', 'width', 'height'].map((name) => +document.querySelector('rect').getAttribute(name));
        const hasInk = (width) => pixels.getImageData(x, y, width, height).data.some((level) => level < 100);
        return [document.images.length, hasInk(width), hasInk(1)].join(' ');";
    assert_eq!(evaluate(browser, &project.read("review.html"), script), "2 true false");
}

/// Promise H4. The escaping must hold without the policy.
#[test]
#[ignore = "needs Chromium"]
fn a_strangers_text_stays_text() {
    let Some(browser) = browser() else { return };
    let decoy = Server::loopback(|_| Reply::new(404, "")).unwrap();
    let markup = format!(
        "\"'></b></details><img src=http://{}/a><script>alert(1)</script>",
        decoy.address()
    );
    let page = |text: &str| {
        let answer = json!({"found": "Example", text: format!("{text} \u{202e}\x1b absent")});
        let (project, _server) =
            Project::with_socket_model(move |request| model::says(request, &answer));
        project.write(
            "open.json",
            r#"{"type": "object", "additionalProperties": {"type": "string"}}"#,
        );
        project.write(
            "in.jsonl",
            json!({"id": text, "content": format!("{text} Example")}).to_string(),
        );
        let arguments = ["extract", "--schema", "open.json", "--jsonl", "in.jsonl", "--evidence"];
        project.call(&[&arguments[..], &["--report", "review.html"]].concat()).expect(0);
        dom(browser, &without_policy(&project.read("review.html")))
    };
    let (hostile, harmless) = (page(&markup), page("a harmless text"));
    assert_eq!(tags(&hostile), tags(&harmless));
    assert_eq!(hostile.matches("&lt;script&gt;alert(1)").count(), 5);
    assert!(!hostile.contains(['\u{202e}', '\x1b']));
    assert_eq!(decoy.connections(), 0);
}
