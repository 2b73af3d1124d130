# The checks that .ci/run gives to CTest once scripts/test has built and tested the project.
# Long ones come first, so that no core is idle at the end.

get_filename_component(checkout "${CMAKE_CURRENT_LIST_DIR}/.." ABSOLUTE)

# Runs a Bash command in the checkout, beside other checks. It must not rebuild build/.
function(check name command)
  if(NOT ARGC EQUAL 2)
    message(FATAL_ERROR "The command of the check ${name} must be one quoted string")
  endif()
  add_test(${name} bash -euo pipefail -O nullglob -c "${command}")
  set_tests_properties(${name} PROPERTIES WORKING_DIRECTORY "${checkout}")
endfunction()

# The same for a check that measures time or has a tight time limit: nothing runs beside it.
function(check_alone name command)
  check(${name} "${command}" ${ARGN})
  set_tests_properties(${name} PROPERTIES RUN_SERIAL ON)
endfunction()

set(roe build/bin/roe)

# The tests of roe.egglog need Python 3.12 or later, which Debian 12 lacks.
check(python [[scripts/check-python /usr/bin/python3 "${PYENV_ROOT:-$HOME/.pyenv}"/versions/3.13*/bin/python]])
check(lint "scripts/lint")
check(packaging "scripts/check-packaging")
# The brackets make patterns of the names, which match nothing where there is no corpus.
check(rust "scripts/check-rust ../shared/corpus/egglog/tests/{eggcc-2m[m],math-microbenchmar[k]}.egg")
check(races "scripts/check-races")
check(differential "scripts/differential.py --large --programs 40")
check_alone(mlir "scripts/check-mlir")  # It adds the plug-in to build/.
check_alone(rules "scripts/check_rules.py ${roe}")

# The public corpus is not part of the repository. It is checked where it lies beside the checkout.
set(corpus ../shared/corpus)
set(tools ../shared/tools)
if(NOT IS_DIRECTORY "${checkout}/${corpus}")
  return()
endif()
set(conform "python3 ${tools}/conform ${roe}")
set(onnx_python build-ci/onnx-tools/bin/python)
set(egglog_python build-ci/egglog/bin/python)

check(circuits "scripts/check-circuits build/bin/example_circuit ${corpus}/circuits cpu emulated")
check(checkpoints "scripts/check_checkpoints.py ${roe} ${corpus}/{egglog,extensions,herbie}")
check(corpus "${conform} --tier core full cases wider")
check(corpus-threads "${conform} --tier core full cases wider -- -j 2")
check(corpus-emulated "${conform} --tier core full cases wider -- --backend emulated")
check(onnx "${onnx_python} ${tools}/check_onnx ${roe} nodes --least 500")
check(release "/usr/bin/python3 ${tools}/check_release .")
check(tensor "/usr/bin/python3 ${tools}/check_tensor ${roe}")
check(proofs "scripts/check_proofs.py ${roe} ${corpus}/egglog")
check(proofs-extensions "scripts/check_proofs.py ${roe} ${corpus}/extensions")
check(corpus-large "${conform} --tier large proofs")
check(search "python3 ${tools}/check_search ${roe} inflated --least 0.98")
check(search-hard "python3 ${tools}/check_search ${roe} hard --least 0.9")
check(search-ac "python3 ${tools}/check_search ${roe} ac")
check(why-not "scripts/check_why_not.py ${roe} ${corpus}/egglog")
check(clients "${egglog_python} ${tools}/check_faults ${roe} ../shared/cases/clients")
check(traps "${onnx_python} ${tools}/check_traps ${roe}")
check_alone(faults "${onnx_python} ${tools}/check_faults ${roe}")
check_alone(limits "python3 ${tools}/check_limits ${roe}")
# This tool crashes if a run ends before it has begun to wait for it. Only that crash, which gives
# no verdict, earns a second try.
set(growth "python3 ${tools}/check_growth ${roe} --area host device extract explain wider")
check_alone(growth "${growth} 2>&1 | tee build-ci/growth.log || (grep -q ^ChildProcessError build-ci/growth.log && ${growth})")
check_alone(extraction-tree "python3 ${tools}/check_extraction ${roe} tree")
check_alone(extraction-greedy "python3 ${tools}/check_extraction ${roe} greedy")
check_alone(extraction-exact "python3 ${tools}/check_extraction ${roe} exact")
check_alone(pipe "python3 ${tools}/check_pipe ${roe}")
