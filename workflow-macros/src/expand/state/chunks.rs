//! Many members of a struct, kept in tuples. rustc takes quadratic time for thousands of fields.

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};
use syn::Index;

/// The most members of one tuple.
const CHUNK: usize = 64;

/// Members of the state, each of which belongs to one edge or one node, its owner.
pub struct Chunks {
    /// The fields are named by this and the chunk's number.
    prefix: &'static str,
    /// By owner, the index in `types` if the owner has a member.
    indices: Vec<Option<usize>>,
    types: Vec<TokenStream>,
}

impl Chunks {
    /// `wanted` gives, for every owner, the type of its member if it needs one.
    pub fn new(prefix: &'static str, wanted: impl Iterator<Item = Option<TokenStream>>) -> Self {
        let mut types = Vec::new();
        let indices = wanted.map(|ty| {
            types.push(ty?);
            Some(types.len() - 1)
        });
        Self { prefix, indices: indices.collect(), types }
    }

    /// An expression for the owner's member of `__state`.
    pub fn get(&self, owner: usize) -> Option<TokenStream> {
        let index = self.indices[owner]?;
        let (field, index) = (self.field(index / CHUNK), Index::from(index % CHUNK));
        Some(quote!(__state.#field.#index))
    }

    /// `field: (…),` for each chunk. `member` is given a chunk's number, an index in it, and a type.
    pub fn fields(
        &self,
        member: impl Fn(Index, Index, &TokenStream) -> TokenStream,
    ) -> TokenStream {
        let chunks = self.types.chunks(CHUNK).enumerate().map(|(chunk, types)| {
            let members =
                types.iter().enumerate().map(|(index, ty)| member(chunk.into(), index.into(), ty));
            let field = self.field(chunk);
            quote!(#field: (#(#members,)*),)
        });
        chunks.collect()
    }

    /// A tuple of chunks, with `None` for every member.
    pub fn all_none(&self) -> TokenStream {
        let none = |_| quote!(__wf::None,);
        let chunks =
            self.types.chunks(CHUNK).map(|chunk| TokenStream::from_iter(chunk.iter().map(none)));
        quote!((#((#chunks),)*))
    }

    fn field(&self, chunk: usize) -> Ident {
        format_ident!("{}{chunk}", self.prefix)
    }
}
