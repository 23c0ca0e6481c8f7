use document::{Builder, Kind, Origin};
use kurbo::{Rect, Size};

use super::{Area, Page, Word};

const SIZE: f64 = 10.0;
const LETTER: f64 = 5.0;
const LEADING: f64 = 12.0;

/// A page that is drawn as a typewriter would. `|` and `+` are upright rules, `-` and `+` in a
/// line of their own are level ones, and such a line takes no room.
struct Sketch {
    words: Vec<Word>,
    rules: Vec<Rect>,
    areas: Vec<Area>,
}

impl Sketch {
    fn new(lines: &[&str]) -> Self {
        let mut sketch = Self { words: Vec::new(), rules: Vec::new(), areas: Vec::new() };
        let mut top = 0.0;
        for line in lines {
            let is_rule = line.contains("--") && !line.contains(char::is_alphanumeric);
            for (column, letter) in line.chars().enumerate() {
                let left = column as f64 * LETTER;
                let centre = left + LETTER / 2.0;
                match letter {
                    '-' | '+' if is_rule => {
                        sketch.rules.push(Rect::new(left, top, left + LETTER, top))
                    }
                    '|' if !is_rule => {
                        sketch.rules.push(Rect::new(centre, top, centre, top + LEADING))
                    }
                    ' ' | '|' => {}
                    _ => sketch.add(letter, left, top),
                }
            }
            top += if is_rule { 0.0 } else { LEADING };
        }
        sketch
    }

    fn add(&mut self, letter: char, left: f64, top: f64) {
        let (right, baseline) = (left + LETTER, top + 9.0);
        match self.words.last_mut() {
            Some(word) if word.right == left && word.baseline == baseline => {
                word.text.push(letter);
                word.right = right;
            }
            _ => self.words.push(Word {
                text: letter.into(),
                place: Rect::ZERO,
                angle: 0,
                left,
                right,
                baseline,
                size: SIZE,
                order: self.words.len(),
                is_spaced: false,
                is_struck: false,
                link: None,
                confidence: None,
                tag: None,
            }),
        }
    }

    /// Draws all that lies left of this column first, rather than line by line.
    fn drawn_apart(mut self, column: u8) -> Self {
        self.words.sort_by_key(|word| word.left >= f64::from(column) * LETTER);
        self.renumber();
        self
    }

    fn renumber(&mut self) {
        for (order, word) in self.words.iter_mut().enumerate() {
            word.order = order;
        }
    }

    fn write(self, out: &mut Builder) {
        let Self { words, rules, areas } = self;
        let size = Size::new(600.0, 800.0);
        let page = Page {
            size: Some(size),
            words,
            rules: &rules,
            areas,
            links: &[],
            origin: Origin::Text,
        };
        super::write(&page, out).unwrap();
    }

    fn read(self) -> String {
        let mut out = Builder::new(u64::MAX, true);
        self.write(&mut out);
        out.finish(Kind::Pdf).unwrap().text.trim_end().into()
    }
}

#[track_caller]
fn check(page: &[&str], wanted: &[&str]) {
    assert_eq!(Sketch::new(page).read().lines().collect::<Vec<_>>(), wanted);
}

#[test]
fn columns_of_prose_are_read_in_turn_however_they_were_drawn() {
    let left = [
        "the first column has",
        "its lines one by one,",
        "and all of them come",
        "before the next does",
    ];
    let right = [
        "while the second one",
        "has to wait for them",
        "and is then read from",
        "its top to its bottom",
    ];
    let title = "A title that reaches across both columns";
    let lines: Vec<_> =
        left.iter().zip(right).map(|(left, right)| format!("{left:25}{right}")).collect();
    let page: Vec<_> = [title].into_iter().chain(lines.iter().map(String::as_str)).collect();
    let wanted = [title.into(), left.join("\n"), right.join("\n")].join("\n\n");
    assert_eq!(Sketch::new(&page).read(), wanted);
    assert_eq!(Sketch::new(&page).drawn_apart(25).read(), wanted);
}

#[test]
fn prose_beside_a_table_stays_out_of_its_rows() {
    let page = [
        "                          +-------+-----+",
        "the words of this story   | Bird  | n   |",
        "                          +-------+-----+",
        "go on beside the table    | Loon  | 40  |",
        "                          +-------+-----+",
        "and have nothing to do    | Eagle | 34  |",
        "                          +-------+-----+",
        "with any one of its rows",
    ];
    let text = Sketch::new(&page).drawn_apart(25).read();
    assert!(text.ends_with("its rows\n\n| Bird | n |\n| Loon | 40 |\n| Eagle | 34 |"), "{text}");
}

#[test]
fn amounts_stay_with_their_descriptions_though_drawn_after_them() {
    let page = [
        "repair of the front door      120.00",
        "paint for all of the walls     80.50",
        "a new lock with two keys       45.00",
        "travel to and from the site    12.00",
    ];
    let text = Sketch::new(&page).drawn_apart(29).read();
    assert!(text.starts_with("| repair of the front door | 120.00 |\n| paint"), "{text}");
}

#[test]
fn entries_that_lie_off_their_lines_stay_with_their_names() {
    let page = [
        "Payee      Hollis",
        "",
        "Town       Bath",
        "",
        "Bank       Lloyds",
        "",
        "Branch     Quay",
    ];
    let mut sketch = Sketch::new(&page).drawn_apart(10);
    for entry in &mut sketch.words[4..] {
        entry.baseline -= 3.5;
    }
    assert_eq!(
        sketch.read(),
        "| Payee | Hollis |\n| Town | Bath |\n| Bank | Lloyds |\n| Branch | Quay |"
    );
}

#[test]
fn a_row_that_is_drawn_cell_by_cell_is_one_row_wherever_its_values_lie() {
    let mut sketch = Sketch::new(&[
        "No   Item     Price",
        "1    Glue      1.20",
        "     Nails",
        "2    Steel     3.89",
    ]);
    sketch.words.swap(6, 7);
    sketch.renumber();
    assert_eq!(
        sketch.read(),
        "| No | Item | Price |\n| 1 | Glue | 1.20 |\n| 2 | Nails Steel | 3.89 |"
    );
}

#[test]
fn names_that_are_drawn_before_their_values_stay_rows() {
    let sketch = Sketch::new(&["Payee    Hollis", "Mail     pay@example.com"]).drawn_apart(8);
    assert_eq!(sketch.read(), "| Payee | Hollis |\n| Mail | pay@example.com |");
}

#[test]
fn one_wide_space_makes_no_column() {
    let mut sketch = Sketch::new(&[
        "Resin   Heat   Count",
        "Pine    310    50000 per ml",
        "Fir     295    80 per ml",
    ]);
    for word in &mut sketch.words[6..8] {
        (word.left, word.right) = (word.left + 2.0, word.right + 2.0);
    }
    assert!(sketch.read().contains("| Pine | 310 | 50000 per ml |\n"));
}

#[test]
fn the_label_of_a_total_does_not_part_amounts_from_their_header() {
    check(
        &[
            "Item    Price   Total amount",
            "Nails    1.30                  3.90",
            "Glue     1.20                  1.20",
            "                Subtotal       5.10",
        ],
        &[
            "| Item | Price | Total amount |",
            "| Nails | 1.30 | 3.90 |",
            "| Glue | 1.20 | 1.20 |",
            "| | | Subtotal  5.10 |",
        ],
    );
}

#[test]
fn totals_do_not_shift_the_columns_of_the_items() {
    check(
        &[
            "Item    Count   Tax   Total amount",
            "Nails       2    7%           3.89",
            "Glue        1    7%           1.20",
            "                    Subtotal  5.09",
        ],
        &[
            "| Item | Count | Tax | Total amount |",
            "| Nails | 2 | 7% | 3.89 |",
            "| Glue | 1 | 7% | 1.20 |",
            "| | | | Subtotal 5.09 |",
        ],
    );
}

#[test]
fn an_empty_cell_keeps_its_place() {
    check(
        &["Item      Debit   Credit", "Nails        12", "Refund                 7"],
        &["| Item | Debit | Credit |", "| Nails | 12 | |", "| Refund | | 7 |"],
    );
}

#[test]
fn amounts_on_the_right_stand_under_a_header_on_the_left() {
    check(
        &[
            "Item    Net           Tax",
            "Nails         12.00           2.28",
            "Glue           3.00           0.57",
        ],
        &["| Item | Net | Tax |", "| Nails | 12.00 | 2.28 |", "| Glue | 3.00 | 0.57 |"],
    );
}

#[test]
fn a_header_holds_across_gaps_and_notes() {
    check(
        &[
            "Item    Count   Discount   Price",
            "",
            "",
            "",
            "Nails       2               3.89",
            "A note that reaches across",
            "Glue        1               1.20",
        ],
        &[
            "| Item | Count | Discount | Price |",
            "| Nails | 2 | | 3.89 |",
            "| A note that reaches across | | | |",
            "| Glue | 1 | | 1.20 |",
        ],
    );
}

#[test]
fn numbers_as_close_as_words_are_two_cells() {
    check(
        &["Year     Net   Tax", "2023     960    80", "2024   1,040 1,120"],
        &["| Year | Net | Tax |", "| 2023 | 960 | 80 |", "| 2024 | 1,040 | 1,120 |"],
    );
}

#[test]
fn a_number_with_a_space_in_it_is_never_parted() {
    let text = Sketch::new(&[
        "Item   Net         Tax",
        "Van     41 567,09   19",
        "Glue       358,80    7",
    ])
    .read();
    assert!(text.contains("| Van | 41 567,09 | 19 |"), "{text}");
}

#[test]
fn a_wrapped_cell_is_one_cell() {
    check(
        &[
            "No   Item              Price",
            "1    Nails of steel,    3.89",
            "     very long",
            "2    Glue               1.20",
            "     Batch 7",
        ],
        &[
            "| No | Item | Price |",
            "| 1 | Nails of steel, very long | 3.89 |",
            "| 2 | Glue<br>Batch 7 | 1.20 |",
        ],
    );
}

#[test]
fn a_grid_gives_the_rows_but_unruled_records_stay_apart() {
    check(
        &[
            "+------------+-------+------+",
            "| Item       | Unit  | Note |",
            "|            | Price |      |",
            "+------------+-------+------+",
            "| Nails Made |  3.89 |      |",
            "| Of Steel   |       |      |",
            "+------------+-------+------+",
            "| Glue       |  1.20 |      |",
            "| Tape       |  2.10 | Red  |",
            "+------------+-------+------+",
        ],
        &[
            "| Item | Unit Price | Note |",
            "| Nails Made Of Steel | 3.89 | |",
            "| Glue | 1.20 | |",
            "| Tape | 2.10 | Red |",
        ],
    );
}

#[test]
fn a_spanning_header_stands_over_the_first_of_its_columns() {
    check(
        &[
            "Table 1:   Sales",
            "----------------------------------------------",
            "               Plan                Real",
            "        -----------------    -----------------",
            "Shop    Net    Tax    All    Net    Tax    All",
            "----------------------------------------------",
            "East     10      2     12     20      4     24",
            "West     30      6     36     40      8     48",
        ],
        &[
            "Table 1: Sales",
            "",
            "| | Plan | | | Real | | |",
            "| Shop | Net | Tax | All | Net | Tax | All |",
            "| East | 10 | 2 | 12 | 20 | 4 | 24 |",
            "| West | 30 | 6 | 36 | 40 | 8 | 48 |",
        ],
    );
}

#[test]
fn the_edges_of_shaded_cells_are_rules() {
    let mut sketch = Sketch::new(&[" 12 345", " 67 890"]);
    for (left, right, grey) in [(0.0, 17.0, 128), (17.0, 40.0, 200)] {
        sketch.areas.push(Area { bounds: Rect::new(left, 0.0, right, 24.0), colour: [grey; 3] });
    }
    assert_eq!(sketch.read(), "| 12 | 345 |\n| 67 | 890 |");
}

#[test]
fn lists_heads_forms_and_charts_are_no_tables() {
    for page in [
        &["•   Nails", "•   Glue"][..],
        &["2.1   Scope", "2.2   Terms"],
        &["Annual report           Page 7"],
        &["Date:      1 May", "Number:    42"],
        &[
            "400          400",
            "300   Sales  300",
            "200          200",
            "100          100",
            "  0            0",
        ],
    ] {
        let text = Sketch::new(page).read();
        assert!(!text.contains('|') && text.lines().count() == page.len(), "{text}");
    }
}

#[test]
fn a_table_in_hebrew_starts_on_the_right() {
    check(&["120    בא", "340    דג"], &["| אב | 120 |", "| גד | 340 |"]);
}

#[test]
fn no_word_is_lost_or_doubled_on_any_page() {
    let mut state = 1u64;
    let mut random = |bound: u64| {
        state =
            state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (state >> 33) % bound
    };
    for _ in 0..500 {
        let pieces =
            ["7", "7.7", "x", "Xxx", "xx xxx xx xxxx", " ", "  ", "     ", " | ", "x:", "7."];
        let mut lines = Vec::new();
        for _ in 0..random(14) {
            lines.push(match random(5) {
                0 => " ".repeat(random(12) as usize) + &"-".repeat(random(60) as usize + 2),
                _ => (0..random(12)).map(|_| pieces[random(11) as usize]).collect(),
            });
        }
        let mut sketch = Sketch::new(&lines.iter().map(String::as_str).collect::<Vec<_>>());
        for word in &mut sketch.words {
            match random(40) {
                0 => word.size = random(40) as f64,
                1 => word.baseline += random(9) as f64,
                2 => word.right = word.left + random(90) as f64 - 10.0,
                3 => word.angle = 90 * random(4) as i32,
                _ => {}
            }
        }
        let count = |text: &str| text.matches(['7', 'x', 'X']).count();
        let text = sketch.drawn_apart(random(40) as u8).read();
        assert_eq!(count(&text), count(&lines.concat()), "{lines:#?}\n{text}");
    }
}

#[test]
fn a_table_that_goes_on_keeps_the_columns_that_a_page_leaves_empty() {
    let header = "Date          Text        Debit      Credit";
    let debit = "2026-03-01    Rent       800.00";
    let credit = "2026-03-02    Wage                   950.00";
    let mut out = Builder::new(u64::MAX, true);
    for page in [[header, debit, credit, debit], [credit; 4], [debit; 4]] {
        Sketch::new(&page).write(&mut out);
    }
    let text = out.finish(Kind::Pdf).unwrap().text;
    assert_eq!(text.matches("| Wage | | 950.00 |").count(), 5, "{text}");
    assert_eq!(text.matches("| Rent | 800.00 | |").count(), 6, "{text}");
}
