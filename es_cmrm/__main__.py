from es_cmrm.cli import main

main()
