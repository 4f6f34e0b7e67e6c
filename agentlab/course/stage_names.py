"""The stages: the parts of the agent that the learner writes, by the lesson that sets each."""

STAGES_OF: dict[str, tuple[str, ...]] = {
    "01_chat": ("say",),
    "02_tools": ("run_call", "loop"),
    "03_read_file": ("read_file",),
    "04_list_files": ("list_files",),
    "05_edit_file": ("edit_file",),
    "06_confirmation": ("confirmed",),
    "07_limits": ("limited_loop",),
}
