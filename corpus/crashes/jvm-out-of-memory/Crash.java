public class Crash {
    public static void main(String[] arguments) {
        System.out.println(new long[1 << 24].length);
    }
}
