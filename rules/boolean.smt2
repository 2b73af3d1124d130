; What boolean.egg means, for `roe verify`.

(define-sort Formula () Bool)

(declare-fun Atom (String) Formula)
(define-fun True () Formula true)
(define-fun False () Formula false)
(define-fun Not ((a Formula)) Formula (not a))
(define-fun And ((a Formula) (b Formula)) Formula (and a b))
(define-fun Or ((a Formula) (b Formula)) Formula (or a b))
(define-fun Xor ((a Formula) (b Formula)) Formula (xor a b))
(define-fun Implies ((a Formula) (b Formula)) Formula (=> a b))
(define-fun If ((a Formula) (b Formula) (c Formula)) Formula (ite a b c))
