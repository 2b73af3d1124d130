; What arithmetic.egg means, for `roe verify`: terms are integers.

(define-sort Arith () Int)

(declare-fun Var (String) Arith)
(define-fun Num ((n Int)) Arith n)
(define-fun Neg ((a Arith)) Arith (- a))
(define-fun Add ((a Arith) (b Arith)) Arith (+ a b))
(define-fun Sub ((a Arith) (b Arith)) Arith (- a b))
(define-fun Mul ((a Arith) (b Arith)) Arith (* a b))
