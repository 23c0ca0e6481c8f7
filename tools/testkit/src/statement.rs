//! A bank statement of any length, and a model with a small context that reads it without a fault.

use serde_json::{Value, json};
use verify::lab::model::{self, Stop};
use verify::lab::{Reply, Request};

pub const FIELDS: &str =
    "account, closing:number, lines[].date:date, lines[].text, lines[].amount:number";
pub const CONTEXT: usize = 8000;
const PAYEES: [&str; 5] = ["Acme", "Rent", "Bakery", "Fuel", "Salary"];

/// Its date, text and amount. Each tenth line repeats the one before, and each hundredth is the same fee.
fn line(number: usize) -> [String; 3] {
    if number % 100 == 50 {
        return ["2026-01-15", "Fee", "-2.50"].map(Into::into);
    }
    let number = number - usize::from(number % 10 == 9);
    let (month, day) = (1 + number / 28 % 12, 1 + number % 28);
    let amount = format!("{}.{:02}", 1 + number * 37 % 900, 1 + number % 9);
    [format!("2026-{month:02}-{day:02}"), format!("{} {number}", PAYEES[number % 5]), amount]
}

fn item([date, text, amount]: [&str; 3]) -> Option<Value> {
    Some(json!({"date": date, "text": text, "amount": amount.parse::<f64>().ok()?}))
}

/// What [`FIELDS`] are for a statement of so many lines.
pub fn result(lines: usize) -> Value {
    let items = (0..lines).filter_map(|number| item(line(number).each_ref().map(String::as_str)));
    json!({"account": "Giro 4711", "closing": 98765.43, "lines": Value::from_iter(items)})
}

/// Only its first page names the account and the columns, and only its last the balance.
pub fn pdf(pages: usize, lines: usize) -> Vec<u8> {
    let put = |x: usize, row: usize, text: &str| {
        format!("BT /F 10 Tf {x} {} Td ({text}) Tj ET\n", 780 - 16 * row)
    };
    let row = |row: usize, cells: [&str; 3]| {
        String::from_iter([60, 200, 420].into_iter().zip(cells).map(|(x, text)| put(x, row, text)))
    };
    let content = |page: usize| {
        let mut content = String::new();
        if page == 0 {
            content += &(put(60, 0, "Account: Giro 4711") + &row(3, ["Date", "Text", "Amount"]));
        }
        for (at, number) in (page * lines / pages..(page + 1) * lines / pages).enumerate() {
            content += &row(4 + at, line(number).each_ref().map(String::as_str));
        }
        if page + 1 == pages {
            content += &put(60, 44, "Closing balance: 98765.43");
        }
        content
    };
    pdf_of((0..pages).map(content))
}

/// A page for each content stream, in which the font `/F` is Helvetica.
pub fn pdf_of(contents: impl ExactSizeIterator<Item = String>) -> Vec<u8> {
    let kids = String::from_iter((0..contents.len()).map(|page| format!("{} 0 R ", 4 + 2 * page)));
    let mut objects = vec![
        "<< /Type /Catalog /Pages 2 0 R >>".to_owned(),
        format!("<< /Type /Pages /Kids [{kids}] /Count {} >>", contents.len()),
        "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>".to_owned(),
    ];
    for content in contents {
        let own = "/Type /Page /Parent 2 0 R /MediaBox [0 0 595 842] /Resources << /Font << /F 3 0 R >> >>";
        objects.push(format!("<< {own} /Contents {} 0 R >>", objects.len() + 2));
        objects.push(format!("<< /Length {} >>\nstream\n{content}endstream", content.len()));
    }
    let (mut file, mut offsets) = ("%PDF-1.7\n".to_owned(), "0000000000 65535 f \n".to_owned());
    for (object, number) in objects.iter().zip(1..) {
        offsets += &format!("{:010} 00000 n \n", file.len());
        file += &format!("{number} 0 obj\n{object}\nendobj\n");
    }
    let (size, start) = (objects.len() + 1, file.len());
    format!("{file}xref\n0 {size}\n{offsets}trailer << /Size {size} /Root 1 0 R >>\nstartxref\n{start}\n%%EOF\n")
        .into()
}

/// A digit is a token, and so are three other bytes.
fn tokens(text: &str) -> usize {
    let digits = text.bytes().filter(u8::is_ascii_digit).count();
    digits + (text.len() - digits).div_ceil(3)
}

/// Tells its context as llama.cpp does, refuses what does not fit that, and cuts a reply at its cap.
pub fn small_model(request: &Request) -> Reply {
    if request.method == "GET" {
        return Reply::new(200, json!({"default_generation_settings": {"n_ctx": CONTEXT}}));
    }
    let (body, text) = (request.json(), model::user_text(request));
    let cap = body["max_tokens"].as_u64().unwrap() as usize;
    let prompt = tokens(&text) + tokens(body["messages"][0]["content"].as_str().unwrap());
    if prompt + cap > CONTEXT {
        let message = "This model's maximum context length is 8000 tokens";
        return model::error(request, 400, "context_length_exceeded", message);
    }
    let after = |label: &str| text.lines().find_map(|line| line.trim().strip_prefix(label));
    let row = |line: &str| {
        item(Vec::from_iter(line.split('|').map(str::trim)).get(1..4)?.try_into().ok()?)
    };
    let reply = json!({
        "account": after("Account: "),
        "closing": after("Closing balance: ").and_then(|amount| amount.parse::<f64>().ok()),
        "lines": Value::from_iter(text.lines().filter_map(row)),
    });
    let reply = reply.to_string();
    let stop = if tokens(&reply) > cap { Stop::Length } else { Stop::Complete };
    Reply::new(200, model::body(request, &reply, stop))
}
