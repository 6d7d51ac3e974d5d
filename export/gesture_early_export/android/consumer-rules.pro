# JNI resolves these methods by name.
-keepclasseswithmembernames class gesture.early.NativeRecognizer {
    native <methods>;
}
