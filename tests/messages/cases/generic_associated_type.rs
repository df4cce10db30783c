use sarek::prelude::*;

#[device]
mod family {
    pub trait Family {
        type Member<T>;
    }
}

fn main() {}
