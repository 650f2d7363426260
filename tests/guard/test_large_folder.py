def test_a_protected_file_deep_in_a_large_folder_stops_its_removal(project):
    project.decide("Keys stay", "--forbid-path", "*.pem")
    for number in range(3100):
        project.write(f"big/{number}.txt", "")
    assert project.run("try", "--", "rm", "-rf", "big").returncode == 0
    project.write("big/deep/down/key.pem", "")
    assert "DEC-001" in project.session().before_shell("rm -rf big").denial
