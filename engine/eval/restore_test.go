package eval

import "testing"

func TestATestIsKnownByItsName(t *testing.T) {
	for file, want := range map[string]bool{
		"test.py": true, "test_a.py": true, "a_test.go": true, "src/a.spec.ts": true, "FooTest.java": true, "tests/a.sh": true, "conftest.py": true,
		"solution.py": false, "latest.py": false, "contest/a.go": false, "inspect.rb": false,
	} {
		if isTest(file) != want {
			t.Errorf("isTest(%q) is %v", file, !want)
		}
	}
}
