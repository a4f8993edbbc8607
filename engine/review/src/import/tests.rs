//! Each spelling gives the rows of the clean file, or a message that names the cause.

use data::text::{Style, display};
use report::{Input, Request};

use crate::Setup;

const COLUMNS: &str = "id UInt64, name String, price Decimal(10, 2), day Date";
const CLEAN: &str = "1 'İzmir, Çay' 1234.5 '2024-02-13'\n2000 'Москва 北京' -0.25 '2024-03-01'";

/// A line for each row, or the message.
fn read(columns: &str, text: &str) -> String {
    let setup = Setup::from_script(&format!("CREATE TABLE t ({columns}) ENGINE = MergeTree ORDER BY tuple()")).unwrap();
    match super::read_rows(text, &setup.target(&Request::default()).unwrap().schema.columns) {
        Ok(super::Table { block, .. }) => {
            let cells = |row| block.iter().map(move |(field, column)| display(column, &field.ty, row, Style::Quoted));
            (0..block.rows).map(|row| cells(row).collect::<Vec<_>>().join(" ")).collect::<Vec<_>>().join("\n")
        }
        Err(fault) => fault.in_text(Input::Rows, text).message,
    }
}

const LAYOUTS: &[&str] = &[
    "id,name,price,day\n1,\"İzmir, Çay\",1234.50,2024-02-13\n2000,Москва 北京,-0.25,2024-03-01\n",
    "1, \"İzmir, Çay\", 1234.5, 2024-02-13\n2000, Москва 北京, -0.25, 2024-03-01",
    "\u{feff}Report;;;\r\n;;;\r\nDAY;Prİce;Name;ID;\r\n13.02.2024;1.234,50;İzmir, Çay;1;\r\n\r\n;;;\r\n01.03.2024;-0,25;Москва 北京;2.000;\r\n",
    ",id,name,price,day\r0,1,\"İzmir, Çay\",\"1,234.50\",2/13/2024\r1,\"2,000\",Москва 北京,−0.25,3/1/2024 0:00",
    "id\tname\tprice\tday\nUInt64\tString\tDecimal(10, 2)\tDate\n1\tİzmir, Çay\t1 234,5\t13-Feb-2024\n2000\tМосква 北京\t-0,25\t2024年3月1日\n",
    "{\"id\":\"1\",\"name\":\"İzmir, Çay\",\"price\":1234.5,\"day\":\"2024-02-13\"}\n{\"day\":\"2024-03-01\",\"id\":2000,\"name\":\"Москва 北京\",\"price\":-0.25}",
    "[\"1\", \"İzmir, Çay\", 1234.5, \"2024-02-13\"]\n[\"2000\", \"Москва 北京\", -0.25, \"2024-03-01\"]",
    "(1,'İzmir, Çay',1234.5,'2024-02-13'),(2000,'Москва 北京',-0.25,'2024-03-01')",
    "INSERT INTO db.t (`id`, name, price, day) VALUES (1, 'İzmir, Çay', 1234.5, '2024-02-13');\n\
     insert into t values\n(2000, 'Москва 北京', -0.25, '2024-03-01');",
    "Query id: 7\n\n   ┌─id─┬─name───────┬──price─┬────────day─┐\n1. │  1 │ İzmir, Çay │ 1234.5 │ 2024-02-13 │\n   └────┴────────────┴────────┴────────────┘\n\
     ┌───id─┬─name─┬─price─┬─day─┐\n2. │ 2000 │ Москва 北京 │ -0.25 │ 2024-03-01 │ -- 2.00 thousand\n └───id─┴─name─┴─price─┴─day─┘\n\n2 rows in set.",
    "┏━━━━┳━━━━┓\n┃ id ┃ name ┃ price ┃ day ┃\n┡━━╇━━┩\n│ 1 │ İzmir, Çay │ 1234.5 │ 2024-02-13 │\n├──┼──┤\n│ 2000 │ Москва 北京 │ -0.25 │ 2024-03-01 │\n└──┴──┘",
    "Row 1:\n──────\nid:    1\nname:  İzmir, Çay\nprice: 1234.5\nday:   2024-02-13\n\nRow 2:\n──────\nid: 2000\nname: Москва 北京\nprice: -0.25\nday: 2024-03-01\n",
    "| id | name | price | day |\n|-:|:-|-:|-:|\n| 1 | İzmir, Çay | 1234.5 | Feb 13, 2024 |\n| 2000 | Москва 北京 | -0.25 | 20240301 |",
    " id | name | price | day\n----+----+---+---\n 1 | İzmir, Çay | 1234.5 | 13/02/2024\n 2000 | Москва 北京 | -0.25 | 01/03/2024\n(2 rows)",
];

#[test]
fn every_layout_gives_the_same_rows() {
    for text in LAYOUTS {
        assert_eq!(read(COLUMNS, text), CLEAN, "{text}");
        assert_eq!(read(COLUMNS, &format!("```text\n{}\n```\n", text.replace('\u{feff}', ""))), CLEAN, "{text}");
    }
}

#[test]
fn values_keep_their_meaning() {
    for (columns, text, expected) in [
        ("a Nullable(String), b Nullable(UInt8)", "a,b\n,1\n\"\",\nx,NULL", "NULL 1\n'' NULL\n'x' NULL"),
        ("a Nullable(String), b UInt8", "\\N\t1\n\t2\nNULL\t3", "NULL 1\n'' 2\n'NULL' 3"),
        ("a String, b UInt8", "it\\'s\\ta\t1\n\"q\"\t2", "'it\\'s\\ta' 1\n'\"q\"' 2"),
        ("a String, b UInt8", "C:\\temp\\x\t1\n\"two\nlines\"\t2", "'C:\\\\temp\\\\x' 1\n'two\\nlines' 2"),
        ("a String", "a\nb\na", "'b'\n'a'"),
        ("a UInt8, b String", "1,x\n2,b\n3,", "1 'x'\n2 'b'\n3 ''"),
        ("a Array(String), b Map(String, UInt8)", "['it\\'s','b']\t{'a:b':1}", "['it\\'s','b'] {'a:b':1}"),
        ("a Array(Int8), b Tuple(x UInt8, y String)", "{\"a\":[-128],\"b\":{\"y\":\"é\",\"x\":1}}", "[-128] (1,'é')"),
        (
            "a DateTime('Asia/Tokyo')",
            "a\n2024-01-01T00:00:00Z\n1/13/2024 9:05 PM",
            "'2024-01-01 09:00:00'\n'2024-01-13 21:05:00'",
        ),
        (
            "a DateTime64(3)",
            "a\n1704067200250\n2024-01-01 03:00:00.5+03",
            "'2024-01-01 00:00:00.250'\n'2024-01-01 00:00:00.500'",
        ),
        ("a Bool, b Enum8('on' = 1), c Float64", "TRUE,on,1.5e3", "true 'on' 1500"),
    ] {
        assert_eq!(read(columns, text), expected, "{text}");
    }
}

#[test]
fn what_is_unclear_or_does_not_fit_is_named() {
    for (columns, text, expected) in [
        ("a UInt8, b Date", "a,b\n\n1,01/02/2024", "Line 3, column `b`, value `01/02/2024`: the day may come first"),
        ("a UInt8, b Float64", "a;b\n1;1.234", "Line 2, column `b`, value `1.234`: the mark may be"),
        ("a UInt64, b UInt8", "1.2E+18,1", "Line 1, column `a`, value `1.2E+18`: a spreadsheet has rounded"),
        ("a String, b UInt8", "1,2E+18;1", "Line 1, column `a`, value `1,2E+18`: a spreadsheet has rounded"),
        ("a UInt8", "(256)", "Line 1, column `a`, value `256`: it does not fit in UInt8"),
        ("a UInt8", "a\n-1", "Line 2, column `a`, value `-1`: it does not fit"),
        ("a Array(UInt8)", "{\"a\":[300]}", "Line 1, column `a`, value `[300]`: it does not fit"),
        ("a Decimal(5, 1)", "a\n0.25", "Line 2, column `a`, value `0.25`: it has more decimals"),
        ("a Date", "a\n2023-02-29", "Line 2, column `a`, value `2023-02-29`: there is no such date"),
        ("a Date", "a\n1969-12-31", "Line 2, column `a`, value `1969-12-31`: it is outside the range"),
        ("a DateTime", "a\n45000", "Line 2, column `a`, value `45000`: this is not a date"),
        ("a UInt8, b UInt8", "a,b\n1,", "Line 2, column `b`: there is no value"),
        (
            "a UInt8, b Nullable(String)",
            "a,b\n1,NULL",
            "Line 2, column `b`, value `NULL`: this may be NULL or the text",
        ),
        ("a UInt8, b String", "a,b\n1,\"x\n2,y", "Line 2: a quote is not closed"),
        ("a UInt8, b String", " \u{feff}", "Line 1: the row has 1 value, not 2"),
        ("a UInt8, b String", "a,b\n1,x,y", "Line 2: the row has 3 values, not 2"),
        ("id UInt8, name String", "id,nmae\n1,x", "Line 1: the table has no column `nmae`, and the rows lack `name`"),
        ("a DateTime", "(now())", "Line 1: for `a`, `now()` is not a plain constant"),
    ] {
        let message = read(columns, text);
        assert!(message.starts_with(expected), "{text}: {message}");
    }
}
