//! The scanner finds what the lexer's rules find.

mod agreement;

use agreement::assert_agreement;

const PIECES: &str = "% $ _ . . : :: [ ] , ; + - / // /* */ # \" a r e E U x f d 0 0 1 7 9 00 0x 0b 0f 0F 0d 0D é .const \
    .source_begin .source_end .shared 3F800000 3ff0000000000000 429496729 4294967295 4294967296 _Z5scalePfi_param_0";
const BLANKS: [&str; 8] = [" ", "\t", "\n", "\r", "\x0c", "\x1a", "\x0b", "\0"];

#[test]
fn on_random_pieces_of_tokens() {
    let pieces: Vec<_> = PIECES.split(' ').chain(BLANKS).collect();
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..4000 {
        assert_agreement(&(0..random.usize(1..12)).map(|_| pieces[random.usize(..pieces.len())]).collect::<String>());
    }
}

/// The scanner looks ahead by fixed amounts, so it matters where a byte stands and how near the end is.
#[test]
fn with_every_byte_at_every_place_of_a_word() {
    for byte in (0..=0x80).map(char::from) {
        for length in [0, 1, 2, 11, 12, 14, 15, 16, 17, 31, 32] {
            for rest in ["", "9                "] {
                assert_agreement(&format!(".{}{byte}{rest}", "z".repeat(length)));
            }
        }
        for start in ["%", ".", ".a", "1", "0", "0f1234567", "0d0123456789abcde"] {
            assert_agreement(&format!("{start}{byte}1"));
        }
    }
}
