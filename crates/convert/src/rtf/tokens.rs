//! The groups, control words and bytes that RTF is made of.

#[derive(Clone, Copy)]
pub enum Token<'a> {
    Open,
    Close,
    /// `\name12`, or `\*`.
    Word(&'a str, Option<i32>),
    /// In the code page of the font.
    Byte(u8),
}

pub struct Tokens<'a>(pub &'a [u8]);

impl<'a> Tokens<'a> {
    fn take_while(&mut self, is_taken: impl Fn(usize, u8) -> bool) -> &'a str {
        let length = self.0.iter().enumerate().take_while(|(at, byte)| is_taken(*at, **byte)).count();
        str::from_utf8(self.0.split_off(..length).unwrap_or_default()).unwrap_or_default()
    }

    /// What follows a backslash.
    fn control(&mut self) -> Option<Token<'a>> {
        let name = self.take_while(|_, byte| byte.is_ascii_alphabetic());
        if name.is_empty() {
            return Some(match *self.0.split_off_first()? {
                b'\'' => {
                    let digits = self.take_while(|at, byte| at < 2 && byte.is_ascii_hexdigit());
                    Token::Byte(u8::from_str_radix(digits, 16).unwrap_or(b'?'))
                }
                b'\r' | b'\n' => Token::Word("par", None),
                b'*' => Token::Word("*", None),
                b'~' => Token::Byte(b' '),
                b'_' => Token::Byte(b'-'),
                literal @ (b'\\' | b'{' | b'}') => Token::Byte(literal),
                _ => Token::Word("", None),
            });
        }
        let value = self.take_while(|at, byte| byte.is_ascii_digit() || (at == 0 && byte == b'-')).parse::<i32>().ok();
        self.take_while(|at, byte| at == 0 && byte == b' ');
        if name == "bin" {
            self.0 = self.0.get(value.unwrap_or(0).unsigned_abs() as usize..).unwrap_or_default();
        }
        Some(Token::Word(name, value))
    }
}

impl<'a> Iterator for Tokens<'a> {
    type Item = Token<'a>;

    fn next(&mut self) -> Option<Token<'a>> {
        self.take_while(|_, byte| matches!(byte, b'\r' | b'\n' | 0));
        match *self.0.split_off_first()? {
            b'{' => Some(Token::Open),
            b'}' => Some(Token::Close),
            b'\\' => self.control(),
            byte => Some(Token::Byte(byte)),
        }
    }
}
