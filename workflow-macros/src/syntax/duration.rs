//! `250ms`, `1.5s`, or any expression.

use proc_macro2::{Span, TokenStream};
use quote::ToTokens;
use syn::{Expr, Lit, UnOp};

use crate::errors::error_on;

const UNITS: [(&str, u128); 7] = [
    ("ns", 1),
    ("us", 1_000),
    ("ms", 1_000_000),
    ("s", 1_000_000_000),
    ("min", 60_000_000_000),
    ("h", 3_600_000_000_000),
    ("d", 86_400_000_000_000),
];

pub enum Duration {
    Literal(std::time::Duration, Span),
    Expression(TokenStream),
}

impl Duration {
    pub fn read(expression: &Expr) -> syn::Result<Self> {
        let (digits, unit, span) = match expression {
            Expr::Group(group) => return Self::read(&group.expr),
            Expr::Unary(unary)
                if matches!((&unary.op, &*unary.expr), (UnOp::Neg(_), Expr::Lit(_))) =>
            {
                return Err(out_of_range(expression));
            }
            Expr::Lit(literal) => match &literal.lit {
                Lit::Int(number) => (number.base10_digits(), number.suffix(), number.span()),
                Lit::Float(number) => (number.base10_digits(), number.suffix(), number.span()),
                other => {
                    return Err(error_on(
                        other,
                        "expected a duration",
                        "write it like `250ms` or `2s`",
                    ));
                }
            },
            other => return Ok(Self::Expression(other.to_token_stream())),
        };
        let Some(&(_, unit)) = UNITS.iter().find(|(name, _)| *name == unit) else {
            let units = "the units are `ns`, `us`, `ms`, `s`, `min`, `h` and `d`";
            let (fault, repair) = match unit {
                "" => {
                    ("this duration has no unit".to_owned(), format!("{units}, as in `{digits}s`"))
                }
                _ => (format!("unknown unit of time `{unit}`"), units.to_owned()),
            };
            return Err(error_on(expression, fault, repair));
        };
        if digits.contains(['e', 'E']) {
            let repair = "write the number out, or take another unit, as in `1500ms` or `1.5s`";
            return Err(error_on(expression, "a duration takes no exponent", repair));
        }
        Ok(Self::Literal(exactly(digits, unit).ok_or_else(|| out_of_range(expression))?, span))
    }

    pub fn expression(&self) -> Option<&TokenStream> {
        match self {
            Self::Literal(..) => None,
            Self::Expression(tokens) => Some(tokens),
        }
    }
}

fn out_of_range(duration: &Expr) -> syn::Error {
    error_on(duration, "this duration is out of range", "write a plain number from 0 up")
}

/// How Rust spells `literal`, if that is a number with a unit of time.
pub(super) fn in_rust(literal: &Lit) -> Option<String> {
    let digits = match literal {
        Lit::Int(number) => number.base10_digits(),
        Lit::Float(number) => number.base10_digits(),
        _ => return None,
    };
    let &(_, unit) = UNITS.iter().find(|(name, _)| *name == literal.suffix())?;
    Some(match exactly(digits, unit).map(|duration| duration.as_nanos()) {
        None => "Duration::from_secs_f64(…)".to_owned(),
        Some(it) if it % 1_000_000_000 == 0 => {
            format!("Duration::from_secs({})", it / 1_000_000_000)
        }
        Some(it) if it % 1_000_000 == 0 => format!("Duration::from_millis({})", it / 1_000_000),
        Some(nanos) => format!("Duration::from_nanos({nanos})"),
    })
}

/// In whole numbers, since `0.1` is not exact as a float.
fn exactly(digits: &str, nanos_per_unit: u128) -> Option<std::time::Duration> {
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let scale = 10_u128.checked_pow(fraction.len().try_into().ok()?)?;
    let nanos =
        format!("{whole}{fraction}").parse::<u128>().ok()?.checked_mul(nanos_per_unit)? / scale;
    let seconds = (nanos / 1_000_000_000).try_into().ok()?;
    Some(std::time::Duration::new(seconds, (nanos % 1_000_000_000) as u32))
}
