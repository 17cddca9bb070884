subroutine store_total(total)
  integer, intent(out) :: total
  total = 1
end subroutine

program ledger
  integer, pointer :: total => null()
  call store_total(total)
end program
