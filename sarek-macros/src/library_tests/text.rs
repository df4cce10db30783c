//! `char` and `str`, and the numbers that are read from text.

use super::harness::{Case, pairs, triples};
use super::inputs::word;
use super::probes::*;

pub fn cases() -> Vec<Case> {
    let codes = [
        0, 9, 35, 47, 48, 57, 65, 90, 102, 122, 123, 127, 128, 0x7ff, 0x800, 0xd7ff, 0xd800,
        0xdfff, 0xe000, 0x1_0000, 0x10_ffff, 0x11_0000,
    ];
    let chars = cases!(pairs(codes, [1, 2, 10, 16, 36, 37]), |a: u32, b: u32| [
        char::from_u32(a).map(|c| (c.len_utf8(), c.len_utf16())),
        char::from_digit(a, b).map(u32::from),
        char::from_u32(a).map(|c| (c.to_digit(b), c.is_digit(b))),
        char::from_u32(a).map(|c| (orders(c, 'f'), c.cmp(&char::from(b as u8 + 40)))),
        [
            char::MIN as u32,
            char::MAX as u32,
            char::REPLACEMENT_CHARACTER as u32,
            97 as char as u32
        ],
        println!("{:3}{:?}", 'é', '\n'),
        char::try_from(a)
            .ok()
            .map(|c| (u8::try_from(c).ok(), u16::try_from(c).is_ok())),
        char::from_u32(a).map(|_| unsafe { char::from_u32_unchecked(a) }),
    ]);
    let strings = cases!(pairs(0..5, 0..5), |a: usize, b: usize| [
        (orders(word(a), word(b)), word(a).cmp(word(b))),
        (word(a).as_bytes(), word(a).bytes().last()),
        [
            word(a).is_empty(),
            word(a).is_ascii(),
            word(a).eq_ignore_ascii_case(word(b))
        ],
        word(a).as_bytes().trim_ascii(),
        (
            changed(*b"aB1", |it| it.make_ascii_lowercase()),
            changed(*b"aB1", |it| it.make_ascii_uppercase())
        ),
        match word(a) {
            "" | "AB" => 0u32,
            "ab" => 1,
            _ => 2,
        },
        {
            const UPPER: &[u8] = b"AB";
            match word(a).as_bytes() {
                b"ab" | b"" => 0u32,
                UPPER => 1,
                _ => 2,
            }
        },
    ]);
    let classes = cases!(
        pairs(
            (0..0x100).chain(0x1fff..0x2060).chain([0x1680, 0x3000]),
            [0]
        ),
        |a: u32, b: u32| [char::from_u32(a).map(|c| (c.is_whitespace(), c.is_control())),]
    );
    let searches = cases!(
        triples(0..6, 0..6, [7, 0x9e37_79b9_7f4a_7c15, 0x1234_5678_9abc]),
        |a: usize, b: usize, c: u64| [
            (both(word(a).chars(), c), both("a€𝄞é".char_indices(), c)),
            (
                changed(word(a).chars(), |it| it.nth(b)).1.as_str(),
                changed(word(a).char_indices(), |it| it.nth(b)).1.offset()
            ),
            (
                [
                    word(a).starts_with(word(b)),
                    word(a).ends_with(word(b)),
                    word(a).contains(word(b))
                ],
                [word(a).find(word(b)), word(a).rfind(word(b))]
            ),
            [word(a).strip_prefix(['a', ' ']), word(a).strip_suffix('\t')],
            [
                word(a).find(|c| seen("f", c) == 'b'),
                word(a).rfind(|c| seen("f", c) == 'b')
            ],
            [
                word(a).trim(),
                word(a).trim_start_matches(word(b)),
                word(a).trim_end_matches(word(b))
            ],
            [
                word(a).trim_ascii(),
                word(a).trim_ascii_start(),
                word(a).trim_ascii_end()
            ],
            forward(word(a).split(word(b)), c),
            both(word(a).split_whitespace(), c),
            both(word(a).split_ascii_whitespace(), c),
            both(word(a).lines(), c),
        ]
    );
    let parts = cases!(pairs(0..9, 0..9), |a: usize, b: usize| [
        [
            word(3).get(a..b),
            word(3).get(a..=b),
            word(3).get(changed(a..=b, |it| it.nth(9)).1)
        ],
        (
            word(3).split_at_checked(a),
            [
                word(3).floor_char_boundary(a),
                word(3).ceil_char_boundary(a)
            ]
        ),
        &"abcdefg"[a..b],
        &"abcdefg"[a..=b],
        ("abcdefg".split_at(a), unsafe {
            "abcdefgh".get_unchecked(b..)
        }),
        (word(3).is_char_boundary(a) || a > 7).then(|| &word(3)[a..]),
    ]);
    let leads = [
        0x41, 0x80, 0xc1, 0xc2, 0xe0, 0xe1, 0xed, 0xf0, 0xf1, 0xf4, 0xf5,
    ];
    let encodings = cases!(
        triples(leads, [0x41, 0x80, 0x90, 0xa0, 0xc0], 1..6),
        |a: u8, b: u8, c: usize| [
            std::str::from_utf8(&[b'a', a, b, 0x80, b][..c])
                .map_err(|error| (error.valid_up_to(), error.error_len())),
            unsafe { str::from_utf8_unchecked(&[a & 127]).show() },
            ['a', 'é', '€', '𝄞'][a as usize % 4]
                .encode_utf8(&mut [0; 5][..c])
                .show(),
        ]
    );
    let numbers = cases!(pairs(0..13, [1, 10, 16]), |a: usize, b: u32| [{
        let text = [
            "", "+", "-", "0", "+127", "128", "-128", "-129", "fF", "256", "99x", "300x", "-0",
        ][a];
        println!(
            "{:?}",
            (i8::from_str_radix(text, b), u8::from_str_radix(text, b))
        );
        text.parse::<u64>()
            .map_err(|error| error.kind().clone() as u8)
    }]);
    let floats = cases!(
        pairs([0, 1, 1 << 31, 0x3fc0_0000, 0x7f80_0000, 0xffc0_0000], [0]),
        |a: u32, b: u32| [
            println!(
                "{:?}",
                (
                    f32::from_bits(a).classify(),
                    f64::from(f32::from_bits(a)).classify()
                )
            ),
            unsafe { (a as f64 / 2.0).to_int_unchecked::<u32>() },
        ]
    );
    [
        chars, strings, classes, searches, parts, encodings, numbers, floats,
    ]
    .concat()
}
