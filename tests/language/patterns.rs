//! Ports that are patterns.

use workflow_runtime::{Options, workflow};

struct Size {
    width: u32,
    height: u32,
}

workflow! {
    #[testable]
    workflow Measure(size: Size, scale: (u32, u32), margin: u32) -> u32 {
        node area(Size { width, height }: &Size) -> u32 { width * height }
        node scaled((times, per): (u32, u32), area: u32) -> u32 { area * times / per }
        node framed((a, _): (u32, u32), (_, b): (u32, u32), &margin: &u32, _: u32) -> u32 {
            100 * a + 10 * b + margin
        }
        node split(scaled: u32) -> (u32, u32) { (scaled, 0) }

        edge size -> area -> scaled -> split -> framed.0;
        edge scale -> [scaled, framed.1];
        edge margin -> framed;
        edge area -> framed.3;
        edge framed -> return;
    }
}

#[tokio::test]
async fn an_edge_finds_a_pattern_by_its_position_or_as_the_only_one() {
    assert_eq!(Measure::run(Size { width: 2, height: 3 }, (3, 2), 7).await, 927);
}

#[tokio::test]
async fn a_stand_in_takes_the_whole_value() {
    let stand_ins = Measure::stand_ins().scaled(|scale, area| scale.0 + area);
    let size = Size { width: 1, height: 1 };
    let report = Measure::run_with_stand_ins(stand_ins, Options::new(), size, (3, 2), 7).await;
    assert_eq!(report.into_result().ok(), Some(427));
}

#[test]
fn a_pattern_without_a_name_is_called_by_its_position() {
    let framed = Measure::GRAPH.nodes().find(|node| node.name() == "framed").unwrap();
    assert_eq!(Vec::from_iter(framed.ports().map(|port| port.name())), ["0", "1", "margin", "3"]);
}

#[tokio::test]
async fn attributes_see_the_name_of_a_pattern() {
    workflow! {
        #[durable]
        workflow Join(pairs: Vec<(String, String)>) -> Vec<String> {
            #[each(pair, key = |pair| pair.0.clone())]
            node join(pair @ (mut left, right): (String, String)) -> String {
                left.push_str(&right);
                left
            }
            edge pairs -> join.pair -> return;
        }
    }
    assert_eq!(Join::run(vec![("a".into(), "b".into())]).await, ["ab"]);
}

#[tokio::test]
async fn a_width_in_a_format_string_reads_a_context() {
    workflow! {
        workflow Padded(#[context] width: usize) -> Option<()> {
            #[when(format!("{:width$}", 1) == "  1")]
            node shown() {}
            edge shown -> return;
        }
    }
    assert_eq!((Padded::run(3).await, Padded::run(2).await), (Some(()), None));
}
