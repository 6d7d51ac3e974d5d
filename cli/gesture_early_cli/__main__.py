from gesture_early_cli.main import main

main(prog_name="gesture-early")
