; What mlir_arith.egg means, for `roe verify`.
;
; The solver cannot finish products and quotients of 64 bits, so this covers every width up to 6.
; scripts/check_mlir_rules.py also puts 64 in the first section, and looks for counterexamples.

; ---- The widest type ----

(define-sort Word () (_ BitVec 6))
(define-sort Num () (_ BitVec 14))
(define-fun widest () (_ BitVec 64) (_ bv6 64))
(define-fun word ((n (_ BitVec 64))) Word ((_ extract 5 0) n))
(define-fun long ((x Word)) (_ BitVec 64) ((_ sign_extend 58) x))
(define-fun value ((a Num)) Word ((_ extract 13 8) a))

; ---- Types and values ----

(define-sort Long () (_ BitVec 64))
(define-fun zero () Word (word (_ bv0 64)))
(define-fun one () Word (word (_ bv1 64)))
(define-fun all-ones () Word (bvnot zero))

; A type is a bit for `index` and seven for the width. That of a float plays no part.
(define-sort Type () (_ BitVec 8))
(define-fun Integer ((w Long) (is-index Bool)) Type
  (ite (bvule w widest) (concat (ite is-index #b1 #b0) ((_ extract 6 0) w)) #x00))
(define-fun Float ((bits Long)) Type #x01)
(define-fun width ((t Type)) Long ((_ zero_extend 57) ((_ extract 6 0) t)))
(define-fun Type.valid ((t Type)) Bool (and (bvugt (width t) (_ bv0 64)) (bvule (width t) widest)))
(define-fun bit () Type #x01)

(define-fun spare ((t Type)) Word (word (bvsub widest (width t))))
(define-fun signed ((t Type) (x Word)) Word (bvashr (bvshl x (spare t)) (spare t)))
(define-fun unsigned ((t Type) (x Word)) Word (bvand x (bvlshr all-ones (spare t))))

; A value is its type and its bits, extended by the sign. Poison, undefined behaviour and an ill-typed
; term all have the type 0.
(define-fun type ((a Num)) Type ((_ extract 7 0) a))
(define-fun Num.valid ((a Num)) Bool
  (and (Type.valid (type a)) (= (value a) (signed (type a) (value a)))))
(define-fun make ((is-defined Bool) (t Type) (x Word)) Num
  (concat (signed t x) (ite is-defined t #x00)))
(define-fun natural ((a Num)) Word (unsigned (type a) (value a)))
(define-fun both ((t Type) (a Num) (b Num)) Bool (= t (type a) (type b)))
(define-fun partial ((is-defined Bool) (t Type) (a Num) (b Num) (x Word)) Num
  (make (and is-defined (both t a b)) t x))
(define-fun total ((t Type) (a Num) (b Num) (x Word)) Num (partial true t a b x))

(declare-fun input (Long) Word)
(define-fun Leaf ((n Long) (t Type)) Num (make true t (input n)))
(define-fun Const ((t Type) (n Long)) Num (make (= n (long (signed t (word n)))) t (word n)))

; ---- Facts ----

(define-fun lo ((a Num) (n Long)) Bool (and (= n (long (word n))) (bvsle (word n) (value a))))
(define-fun hi ((a Num) (n Long)) Bool (and (= n (long (word n))) (bvsle (value a) (word n))))
(define-fun must ((a Num) (n Long)) Bool (= n (bvand n (long (value a)))))
(define-fun may ((a Num) (n Long)) Bool (= n (bvor n (long (value a)))))
(define-fun known ((t Type) (a Num) (l Long) (h Long) (s Long) (m Long)) Bool
  (and (= t (type a)) (lo a l) (hi a h) (must a s) (may a m)))
(define-fun Bounded ((a Num) (l Long) (h Long)) Num (make (and (lo a l) (hi a h)) (type a) (value a)))

; ---- Ops ----

(define-fun Add ((t Type) (a Num) (b Num)) Num (total t a b (bvadd (value a) (value b))))
(define-fun Sub ((t Type) (a Num) (b Num)) Num (total t a b (bvsub (value a) (value b))))
(define-fun Mul ((t Type) (a Num) (b Num)) Num (total t a b (bvmul (value a) (value b))))
(define-fun And ((t Type) (a Num) (b Num)) Num (total t a b (bvand (value a) (value b))))
(define-fun Or ((t Type) (a Num) (b Num)) Num (total t a b (bvor (value a) (value b))))
(define-fun Xor ((t Type) (a Num) (b Num)) Num (total t a b (bvxor (value a) (value b))))

(define-fun pick ((t Type) (a Num) (b Num) (first Bool)) Num
  (total t a b (ite first (value a) (value b))))
(define-fun MinS ((t Type) (a Num) (b Num)) Num (pick t a b (bvsle (value a) (value b))))
(define-fun MaxS ((t Type) (a Num) (b Num)) Num (pick t a b (bvsge (value a) (value b))))
(define-fun MinU ((t Type) (a Num) (b Num)) Num (pick t a b (bvule (value a) (value b))))
(define-fun MaxU ((t Type) (a Num) (b Num)) Num (pick t a b (bvuge (value a) (value b))))
(define-fun Select ((t Type) (c Num) (a Num) (b Num)) Num
  (partial (= bit (type c)) t a b (ite (= zero (value c)) (value b) (value a))))

(define-fun shift ((t Type) (a Num) (b Num) (x Word)) Num
  (partial (bvult (natural b) (word (width t))) t a b x))
(define-fun Shl ((t Type) (a Num) (b Num)) Num (shift t a b (bvshl (value a) (natural b))))
(define-fun ShrU ((t Type) (a Num) (b Num)) Num (shift t a b (bvlshr (natural a) (natural b))))
(define-fun ShrS ((t Type) (a Num) (b Num)) Num (shift t a b (bvashr (value a) (natural b))))

(define-fun unsigned-division ((t Type) (a Num) (b Num) (x Word)) Num
  (partial (distinct zero (value b)) t a b x))
(define-fun signed-division ((t Type) (a Num) (b Num) (x Word)) Num
  (let ((least (bvshl all-ones (bvsub (word (width t)) one))))
    (partial (and (distinct zero (value b)) (not (and (= least (value a)) (= all-ones (value b)))))
             t a b x)))
(define-fun DivU ((t Type) (a Num) (b Num)) Num
  (unsigned-division t a b (bvudiv (natural a) (natural b))))
(define-fun RemU ((t Type) (a Num) (b Num)) Num
  (unsigned-division t a b (bvurem (natural a) (natural b))))
(define-fun DivS ((t Type) (a Num) (b Num)) Num (signed-division t a b (bvsdiv (value a) (value b))))
(define-fun RemS ((t Type) (a Num) (b Num)) Num (signed-division t a b (bvsrem (value a) (value b))))
(define-fun rounded ((a Word) (b Word) (up Bool)) Word
  (bvadd (bvsdiv a b)
         (ite (and (distinct zero (bvsrem a b)) (= up (= (bvslt a zero) (bvslt b zero))))
              (ite up one all-ones) zero)))
(define-fun FloorDiv ((t Type) (a Num) (b Num)) Num
  (signed-division t a b (rounded (value a) (value b) false)))
(define-fun CeilDiv ((t Type) (a Num) (b Num)) Num
  (signed-division t a b (rounded (value a) (value b) true)))

(define-fun test ((t Type) (a Num) (b Num) (holds Bool)) Num
  (make (both t a b) bit (ite holds one zero)))
(define-fun Eq ((t Type) (a Num) (b Num)) Num (test t a b (= (value a) (value b))))
(define-fun Ne ((t Type) (a Num) (b Num)) Num (test t a b (distinct (value a) (value b))))
(define-fun LtS ((t Type) (a Num) (b Num)) Num (test t a b (bvslt (value a) (value b))))
(define-fun LeS ((t Type) (a Num) (b Num)) Num (test t a b (bvsle (value a) (value b))))
(define-fun LtU ((t Type) (a Num) (b Num)) Num (test t a b (bvult (value a) (value b))))
(define-fun LeU ((t Type) (a Num) (b Num)) Num (test t a b (bvule (value a) (value b))))

(define-fun Cast ((t Type) (u Type) (a Num)) Num (make (and (Type.valid u) (= u (type a))) t (value a)))
(define-fun ExtU ((t Type) (u Type) (a Num)) Num
  (make (and (Type.valid u) (= u (type a)) (bvult (width u) (width t))) t (natural a)))

; ---- Overflow flags. An op overflows if undoing it does not give its operand back ----

(define-fun flagged ((flags Long) (result Num) (fits-signed Bool) (fits-unsigned Bool)) Num
  (make (and (bvule flags (_ bv3 64))
             (=> (= #b1 ((_ extract 0 0) flags)) fits-signed)
             (=> (= #b1 ((_ extract 1 1) flags)) fits-unsigned))
        (type result) (value result)))
(define-fun AddFlagged ((t Type) (flags Long) (a Num) (b Num)) Num
  (let ((r (Add t a b)))
    (flagged flags r (= (bvslt (value r) (value a)) (bvslt (value b) zero)) (bvuge (value r) (value a)))))
(define-fun SubFlagged ((t Type) (flags Long) (a Num) (b Num)) Num
  (let ((r (Sub t a b)))
    (flagged flags r (= (bvsgt (value r) (value a)) (bvslt (value b) zero)) (bvuge (value a) (value b)))))
(define-fun is-natural-product ((t Type) (x Word) (y Word)) Bool
  (or (= zero y) (= x (bvudiv (unsigned t (bvmul x y)) y))))
(define-fun is-signed-product ((t Type) (x Word) (y Word)) Bool
  (or (= zero y)
      (ite (= all-ones y) (= (bvslt x zero) (bvsgt (signed t (bvneg x)) zero))
           (= x (bvsdiv (signed t (bvmul x y)) y)))))
(define-fun MulFlagged ((t Type) (flags Long) (a Num) (b Num)) Num
  (flagged flags (Mul t a b) (is-signed-product t (value a) (value b))
           (is-natural-product t (natural a) (natural b))))
(define-fun ShlFlagged ((t Type) (flags Long) (a Num) (b Num)) Num
  (let ((r (Shl t a b))) (flagged flags r (= a (ShrS t r b)) (= a (ShrU t r b)))))

(define-fun Sum ((t Type) (a Num) (b Num)) Num (AddFlagged t (_ bv2 64) a b))
(define-fun Product ((t Type) (a Num) (n Long)) Num
  (make (and (= t (type a)) (bvsgt n (_ bv1 64)) (= n (long (signed t (word n))))
             (is-natural-product t (natural a) (word n)))
        t (bvmul (value a) (word n))))

; ---- Floats, as real numbers. A division by zero is what nnan and ninf rule out ----

(declare-datatypes ((Flt 0)) (((flt (is-number Bool) (real Real)))))
(define-fun Flt.valid ((a Flt)) Bool (is-number a))
(define-fun of-both ((a Flt) (b Flt) (x Real)) Flt (flt (and (is-number a) (is-number b)) x))
(declare-fun real-input (Long) Real)
(define-fun FLeaf ((n Long) (t Type)) Flt (flt true (real-input n)))
(define-fun FConst ((t Type) (x Real)) Flt (flt true x))
(define-fun FConstSum ((t Type) (x Real) (y Real)) Flt (flt true (+ x y)))
(define-fun FConstProduct ((t Type) (x Real) (y Real)) Flt (flt true (* x y)))
(define-fun FNeg ((t Type) (flags Long) (a Flt)) Flt (flt (is-number a) (- (real a))))
(define-fun FAdd ((t Type) (flags Long) (a Flt) (b Flt)) Flt (of-both a b (+ (real a) (real b))))
(define-fun FSub ((t Type) (flags Long) (a Flt) (b Flt)) Flt (of-both a b (- (real a) (real b))))
(define-fun FMul ((t Type) (flags Long) (a Flt) (b Flt)) Flt (of-both a b (* (real a) (real b))))
(define-fun FDiv ((t Type) (flags Long) (a Flt) (b Flt)) Flt
  (flt (and (is-number a) (is-number b) (distinct 0.0 (real b))) (/ (real a) (real b))))
