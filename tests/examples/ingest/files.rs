//! Files as people and spreadsheets save them.

use super::{ingest, rejects};
use crate::support::Sandbox;

fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(bytes).collect()
}

#[test]
fn every_dialect_gives_the_same_totals_even_in_one_folder() {
    let texts = [
        "product,quantity\nmaté,2\nmaté,3\n",
        "product;quantity\nmaté;2\nmaté;3",
        "product\tquantity\rmaté\t2\r\rmaté\t3\r",
        "product|quantity\nmaté|5\n",
        "\u{feff}Quantity; PRODUCT \r\n2; maté \r\n;\r\n\r\n3;\"MATE\u{301}\"\r\n",
        "\u{feff}\"product\",\"quantity\"\n\"maté\",\"5\"\n",
        "\"quantity\", \"product\"\n2, \"maté\"\n \"3\", maté\n",
        "sep=;\r\nproduct;quantity\r\nmaté;5\r\n",
        "sep=:\nproduct:quantity\nmaté:5\n",
        "\n\nSales, first quarter;;\n;;\nday;product;quantity\n1,5;maté;5\n",
        "\"Sales\nproduct,quantity\nmaté,5\n",
        "Sales by day, product, quantity\n\nquantity,product\n5,maté\n",
        "product,quantity,\"note\n(any)\"\nmaté,2,\"a, b, c\r\n\r\n\"\"d\"\"\"\nmaté,3,27\" screen\n",
        "address,product,quantity\n\"a, b, c\nd\",maté,5\n",
    ];
    let mut files = Vec::from(texts.map(|text| text.as_bytes().to_vec()));
    files.push(utf16("product\tquantity\r\nmaté\t5\r\n", u16::to_le_bytes));
    files.push(utf16("sep=;\nproduct;quantity\nmaté;5", u16::to_be_bytes));

    let sandbox = Sandbox::new();
    sandbox.write("sales/notes.txt", "not CSV");
    sandbox.write("sales/._0.CSV", "\0\u{5}\u{16}\u{7}Mac OS X");
    for (number, contents) in files.iter().enumerate() {
        sandbox.write(&format!("sales/{number}.CSV"), contents);
    }
    assert_eq!(ingest(&sandbox, &[]).output(), "      80  maté\ningested 16 of 16 file(s)\n");
    assert_eq!(rejects(&sandbox), [""; 0]);
}

#[test]
fn a_given_delimiter_is_the_only_one() {
    let sandbox = Sandbox::new();
    sandbox.write("sales/a.csv", "product:quantity\ntea:1\n");
    sandbox.write("sales/b.csv", "product,quantity\ntea,2\n");
    let ended = ingest(&sandbox, &["--delimiter=:"]);
    assert_eq!((ended.code, &*ended.stdout), (Some(1), "       1  tea\ningested 1 of 2 file(s)\n"));
    assert!(ended.stderr.contains("split at ':'; check --delimiter"), "{ended:#?}");
}

#[test]
fn each_kind_of_bad_row_has_its_line_and_reason() {
    let long = format!("product,quantity\n{},1\ntea,7\n", "x".repeat(300_000));
    let cases: [(&[u8], u32, &str); 10] = [
        (b"product,quantity\ntea,1.000\ntea,7", 2, r#"""1.000"" is not a plain whole number"#),
        (b"product;quantity\ntea;1,5\ntea;7", 2, r#"""1,5"" is not a plain whole number"#),
        (b"product,quantity\ntea,1,5\ntea,7", 2, "3 column(s), not 2"),
        (b"product,quantity\r\ntea,7\r\n\r\ntea,x\r\n", 4, "the quantity"),
        (b"title\rproduct,quantity,note\rtea,7,\"a\rb\"\r\r,1,\r", 6, "the product is missing"),
        (b"product,quantity\ntea,7\ntea", 3, "1 column(s), not 2"),
        (b"product,quantity\nmat\xe9,1\ntea,7", 2, "Windows-1252"),
        (b"tea,1\nproduct,quantity\ntea,7", 1, "it stands above the header"),
        (b"quantity,product\n1, \"tea\n7,tea", 2, "a quote is not closed"),
        (long.as_bytes(), 2, "longer than 256 KiB"),
    ];
    for (contents, line, reason) in cases {
        let sandbox = Sandbox::new();
        let ended = ingest(sandbox.write("sales/a.csv", contents), &[]);
        assert_eq!(ended.output(), "       7  tea\ningested 1 of 1 file(s)\n");
        let [reject] = &rejects(&sandbox)[..] else { panic!("{ended:#?}") };
        assert!(
            reject.starts_with(&format!("a.csv,{line},")) && reject.contains(reason),
            "{reject}"
        );
    }
}

#[test]
fn a_file_that_cannot_be_used_fails_the_command_and_spoils_no_other() {
    let cases: [(&[u8], &str); 6] = [
        (b"", "it is empty"),
        (b"item,count\ntea,1\n", "it begins with \"item,count\""),
        (b"product,quantity,Quantity\ntea,1,2\n", "two columns are named \"quantity\""),
        (&utf16("product,quantity\n", u16::to_le_bytes)[2..], "it is not UTF-8, nor UTF-16"),
        (b"product,\"quantity\ntea,1\n", "a quote on line 1 is not closed"),
        (b"product,quantity,\"note\ntea,1,\ntea,2,27\"\n", "a quote on line 1 is not closed"),
    ];
    for (contents, cause) in cases {
        let sandbox = Sandbox::new();
        sandbox.write("sales/a.csv", contents).write("sales/b.csv", "product,quantity\ntea,7\n");
        let ended = ingest(&sandbox, &[]);
        assert_eq!(
            (ended.code, &*ended.stdout),
            (Some(1), "       7  tea\ningested 1 of 2 file(s)\n")
        );
        assert!(ended.stderr.contains(&format!("a.csv: skipped: {cause}")), "{ended:#?}");
    }
}

#[test]
fn a_folder_with_only_bad_rows_is_an_error() {
    let ended = ingest(Sandbox::new().write("sales/a.csv", "product,quantity\ntea,1.000\n"), &[]);
    assert_eq!(ended.code, Some(1));
    assert!(ended.stderr.ends_with("error: every row was rejected\n"), "{ended:#?}");
}

#[test]
fn an_unclosed_quote_costs_one_row_and_fails_the_command() {
    let far = format!("tea,1,\"oops\n{}tea,7,\"fine\"\n", "tea,0,\n".repeat(3000));
    let cases = [
        "tea,1,\"oops\ntea,7,\n",
        "\"tea,1,\ntea,3,\ntea,4,",
        "tea,1,\"oops\ntea,3,\ntea,4,\"fine\"\n",
        "\"cocoa, dark,1,\n\"tea\",7,\n",
        "tea,1,\"oops\ntea,7,27\"\n",
        "\"cocoa, dark\",1,\"oops\ntea,7,27\"\n",
        &far,
    ];
    for rows in cases {
        let sandbox = Sandbox::new();
        let ended =
            ingest(sandbox.write("sales/a.csv", format!("product,quantity,note\n{rows}")), &[]);
        let totals = "       7  tea\ningested 0 of 1 file(s)\n";
        assert_eq!((ended.code, &*ended.stdout), (Some(1), totals), "{rows}");
        assert!(ended.stderr.contains("a.csv: a quote on line 2 is not closed"), "{ended:#?}");
        let [reject] = &rejects(&sandbox)[..] else { panic!("{ended:#?}") };
        assert!(reject.starts_with("a.csv,2,a quote is not closed,"), "{reject}");
    }
}
