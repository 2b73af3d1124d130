; What the LLVM plugin must not get wrong. FileCheck reads the comments.

; The sum may overflow where neither product did.
; CHECK-LABEL: @drops_flags
; CHECK-NEXT: add i8
; CHECK-NEXT: mul i8
; CHECK-NEXT: ret
define i8 @drops_flags(i8 noundef %a, i8 noundef %b, i8 noundef %c) {
  %p = mul nsw i8 %a, %b
  %q = mul nsw i8 %a, %c
  %s = add nsw i8 %p, %q
  ret i8 %s
}

; The sum for `other` may be poison, and it is no part of the result's expression.
; CHECK-LABEL: @reuses_only_its_own_parts
; CHECK: %other = add nuw i8
; CHECK: [[SUM:%[0-9]+]] = add i8
; CHECK-NEXT: mul i8 {{.*}}[[SUM]]
define i8 @reuses_only_its_own_parts(i8 noundef %a, i8 noundef %b, i8 noundef %c, ptr %out) {
  %other = add nuw i8 %b, %c
  store i8 %other, ptr %out
  %p = mul i8 %a, %b
  %q = mul i8 %a, %c
  %s = add i8 %p, %q
  ret i8 %s
}

; CHECK-LABEL: @freezes_a_reused_undef
; CHECK-NEXT: [[A:%[0-9]+]] = freeze i32 %a
; CHECK-NEXT: mul i32 [[A]], [[A]]
; CHECK-NEXT: ret
define i32 @freezes_a_reused_undef(i32 %a, i32 noundef %b) {
  %s = add i32 %a, %b
  %p = mul i32 %a, %s
  %q = mul i32 %a, %b
  %r = sub i32 %p, %q
  ret i32 %r
}

; CHECK-LABEL: @leaves_partial_operations
; CHECK-NEXT: %q = udiv i32 %a, %b
; CHECK-NEXT: %s = shl i32 %q, %b
; CHECK-NEXT: ret i32 %s
define i32 @leaves_partial_operations(i32 %a, i32 %b) {
  %q = udiv i32 %a, %b
  %s = shl i32 %q, %b
  %t = add i32 %s, %a
  %r = sub i32 %t, %a
  ret i32 %r
}

; CHECK-LABEL: @leaves_wide_and_vector_types
; CHECK: sub i128
; CHECK: sub <2 x i8>
define void @leaves_wide_and_vector_types(i128 %a, <2 x i8> %v, ptr %out) {
  %s = add i128 %a, %a
  %d = sub i128 %s, %a
  store volatile i128 %d, ptr %out
  %t = add <2 x i8> %v, %v
  %e = sub <2 x i8> %t, %v
  store volatile <2 x i8> %e, ptr %out
  ret void
}

; CHECK-LABEL: @survives_unreachable_cycles
; CHECK: ret i32 %y
define i32 @survives_unreachable_cycles(i32 %a) {
  ret i32 %a
never:
  %x = add i32 %y, %a
  %y = sub i32 %x, %a
  ret i32 %y
}
