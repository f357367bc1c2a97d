complete --keep-order --exclusive --command tsk8s --arguments "(TSK8S_COMPLETE=fish tsk8s -- (commandline --current-process --tokenize --cut-at-cursor) (commandline --current-token))"
