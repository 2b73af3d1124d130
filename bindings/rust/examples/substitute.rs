//! A substitution of one's own, built on a primitive that writes to the graph. Unlike
//! `unstable-subst`, it leaves alone every class that holds one of some named constructors.

use std::collections::HashMap;

use roe::{Graph, GraphRef, Result, RulesRef, Term};

/// Copies what lies between `root` and `from`, with `to` in the place of `from`. Each class is
/// copied once, however often it is used. A node that leads back to its own class is left out.
fn substitute(
    graph: &mut GraphRef,
    [root, from, to]: &[Term; 3],
    skipped: &[&str],
) -> Result<Option<Term>> {
    // A class has no image while it is being copied, or if all its nodes were left out.
    let mut images = HashMap::from([(from.clone(), Some(to.clone()))]);
    let mut pending = vec![(root.clone(), None)];
    while let Some((class, nodes)) = pending.pop() {
        if let Some(nodes) = nodes {
            let image = copy_nodes(graph, &nodes, &images)?;
            images.insert(class, image);
        } else if !images.contains_key(&class) {
            let nodes = graph.nodes(&class)?;
            if nodes.is_empty() || nodes.iter().any(|node| skipped.contains(&node.name())) {
                images.insert(class.clone(), Some(class));
                continue;
            }
            let arguments = nodes.iter().flat_map(|node| node.args());
            let below: Vec<_> = arguments.map(|argument| (argument.term(), None)).collect();
            images.insert(class.clone(), None);
            pending.push((class, Some(nodes)));
            pending.extend(below);
        }
    }
    Ok(images.remove(root).flatten())
}

/// Adds each node on the images of its arguments, and returns the class that they all join.
fn copy_nodes(
    graph: &mut GraphRef,
    nodes: &roe::Rows,
    images: &HashMap<Term, Option<Term>>,
) -> Result<Option<Term>> {
    let mut image = None;
    for node in nodes.iter().filter(|node| !node.is_subsumed()) {
        let arguments: Option<Vec<Term>> =
            node.args().map(|argument| images[&argument.term()].clone()).collect();
        if let Some(arguments) = arguments {
            let copy = graph.add(&graph.rules().call(node.name(), &arguments)?)?;
            graph.unite(image.get_or_insert_with(|| copy.clone()), &copy)?;
        }
    }
    Ok(image)
}

/// Declares `(subst root from to)` on a sort.
fn add_subst(rules: &mut RulesRef, sort: &str, skipped: &'static [&str]) -> Result<()> {
    rules.add_writing_primitive("subst", &[sort; 3], sort, move |graph, args| {
        substitute(graph, args.try_into().map_err(roe::Error::new)?, skipped)
    })
}

fn kernel_graph() -> Result<Graph> {
    let mut graph = Graph::default();
    graph.execute(
        "(datatype Index (Num i64) (Var String) (Add Index Index) (Fixed Index) (At Index i64))",
    )?;
    add_subst(graph.rules_mut(), "Index", &["Fixed"])?;
    graph.execute(
        r#"(let $i (Var "i"))
           (rule ((= e (At body n))) ((union e (subst body $i (Num n)))))"#,
    )?;
    Ok(graph)
}

fn main() -> Result<()> {
    let mut graph = kernel_graph()?;
    graph.execute("(let $e (At (Add (Add $i $i) (Fixed $i)) 3)) (run 1)")?;
    let root = graph.rules().parse("$e")?;
    let no_at = |node: &Term| if node.name() == Some("At") { f64::INFINITY } else { 1.0 };
    println!("{}", graph.extract(&root, &roe::Options::new().cost(no_at))?.term);
    Ok(())
}

#[test]
fn skips_the_named_constructor() -> Result<()> {
    let mut graph = kernel_graph()?;
    graph.execute(
        "(let $e (At (Add $i (Fixed $i)) 3)) (run 1)
         (check (= $e (Add (Num 3) (Fixed $i))))
         (fail (check (Fixed (Num 3))))",
    )?;
    Ok(())
}

#[test]
fn copies_a_shared_class_once_and_leaves_a_cycle_out() -> Result<()> {
    let mut graph = kernel_graph()?;
    let mut class = graph.rules().parse("$i")?;
    for _ in 0..5000 {
        class = graph.add(&graph.rules().call("Add", &[class.clone(), class])?)?;
    }
    let cycle = graph.rules().call("Add", &[class.clone(), graph.rules().parse("(Num 0)")?])?;
    graph.unite(&cycle, &class)?;
    graph.add(&graph.rules().call("At", &[class, 3.into()])?)?;
    graph.execute("(run 1)")?;
    assert_eq!(graph.table("Add")?.len(), 2 * 5000 + 1);
    Ok(())
}
