package eval

// Agrees reports whether a value is what was expected, by the rules of [Spec.Expect].
func Agrees(expected, actual any) bool { return len(differences("", expected, actual)) == 0 }
