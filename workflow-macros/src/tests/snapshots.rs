//! What three small workflows expand to, so that a review shows every change to generated code.
//!
//! `UPDATE_EXPECT=1 cargo test -p workflow-macros snapshots` rewrites the files in `expansions`.

use expect_test::expect_file;
use proc_macro2::TokenStream;
use quote::quote;

fn pretty(declarations: TokenStream) -> String {
    prettyplease::unparse(&syn::parse2(super::expand(declarations)).unwrap())
}

#[test]
fn plain() {
    expect_file!["expansions/plain.rs"].assert_eq(&pretty(quote! {
        workflow Greet(id: u32) -> Result<String, Error> {
            node user(id: u32) -> Result<User, Error> = load_user;
            node text(name: &str) -> String { format!("Hello, {name}") }
            edge id -> user;
            edge user.name -> text -> return;
        }
    }));
}

#[test]
fn with_attributes() {
    expect_file!["expansions/with_attributes.rs"].assert_eq(&pretty(quote! {
        workflow Crawl(#[context] client: &Client, urls: Vec<Url>) -> Result<(), Error> {
            #[when(client.is_online())]
            #[each(url, limit = 4)]
            #[retry(2, backoff = 50ms)]
            #[timeout(2s)]
            node pages(client: &Client, url: Url) -> Result<Page, Error> = fetch;
            #[finally]
            node log(pages: Option<Result<Vec<Page>, &Error>>) { record(pages) }
            edge urls -> pages -> log;
        }
    }));
}

#[test]
fn distributed() {
    expect_file!["expansions/distributed.rs"].assert_eq(&pretty(quote! {
        #[distributed(version = 2)]
        workflow Pay(order: Order) -> Result<Receipt, Error> {
            node charge(card: &Card, #[idempotency_key] key: String) -> Result<Receipt, Error> = charge;
            edge order.card -> charge -> return;
        }
    }));
}
