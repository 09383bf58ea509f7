// Prints a line of JSON for each file: what ImageJ makes of it, or null if it cannot open it.
import ij.ImagePlus;
import ij.io.Opener;
import ij.measure.Calibration;
import ij.process.ImageProcessor;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;

public class ReadWithImageJ {
    static String describe(ImagePlus image) {
        Calibration scale = image.getCalibration();
        List<Double> values = new ArrayList<>();
        for (int plane = 1; plane <= image.getStackSize(); plane++) {
            ImageProcessor pixels = image.getStack().getProcessor(plane);
            for (int i = 0; i < pixels.getPixelCount(); i++)
                values.add(image.getBitDepth() == 32 ? pixels.getf(i) : scale.getCValue(pixels.get(i)));
        }
        return String.format(
            "{\"c\": %d, \"z\": %d, \"t\": %d, \"width\": %s, \"spacing\": %s, \"interval\": %s,"
                + " \"unit\": \"%s\", \"values\": %s}",
            image.getNChannels(), image.getNSlices(), image.getNFrames(), scale.pixelWidth,
            scale.pixelDepth, scale.frameInterval, scale.getUnit(), values);
    }

    public static void main(String[] paths) {
        PrintStream out = new PrintStream(System.out, true, StandardCharsets.UTF_8);
        System.setOut(System.err); // ImageJ prints its own messages there
        for (String path : paths) {
            ImagePlus image = new Opener().openImage(path);
            out.println(image == null ? "null" : describe(image));
        }
    }
}
