// Prints a line of JSON for each file: what Bio-Formats makes of it. Planes run in C, Z, T order.
import java.io.PrintStream;
import java.lang.reflect.Array;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import loci.common.DataTools;
import loci.common.DebugTools;
import loci.formats.ChannelSeparator;
import loci.formats.FormatTools;
import loci.formats.IFormatReader;
import loci.formats.MetadataTools;
import loci.formats.meta.IMetadata;
import ome.units.UNITS;
import ome.units.quantity.Length;
import ome.units.quantity.Time;

public class ReadWithBioFormats {
    static Number micrometres(Length length) {
        return length == null ? null : length.value(UNITS.MICROMETER);
    }

    static void addPlane(IFormatReader reader, int plane, List<Double> values) throws Exception {
        int type = reader.getPixelType(), bytes = FormatTools.getBytesPerPixel(type);
        Object samples = DataTools.makeDataArray(
            reader.openBytes(plane), bytes, FormatTools.isFloatingPoint(type), reader.isLittleEndian());
        for (int i = 0; i < Array.getLength(samples); i++) {
            double value = Array.getDouble(samples, i);
            values.add(value < 0 && !FormatTools.isSigned(type) ? value + Math.pow(256, bytes) : value);
        }
    }

    static String describe(String path) throws Exception {
        IMetadata metadata = MetadataTools.createOMEXMLMetadata();
        try (IFormatReader reader = new ChannelSeparator()) {
            reader.setMetadataStore(metadata);
            reader.setId(path);
            List<Double> values = new ArrayList<>();
            for (int t = 0; t < reader.getSizeT(); t++)
                for (int z = 0; z < reader.getSizeZ(); z++)
                    for (int c = 0; c < reader.getSizeC(); c++)
                        addPlane(reader, reader.getIndex(z, c, t), values);
            Time interval = metadata.getPixelsTimeIncrement(0);
            return String.format(
                "{\"c\": %d, \"z\": %d, \"t\": %d, \"width\": %s, \"spacing\": %s, \"interval\": %s,"
                    + " \"values\": %s}",
                reader.getSizeC(), reader.getSizeZ(), reader.getSizeT(),
                micrometres(metadata.getPixelsPhysicalSizeX(0)),
                micrometres(metadata.getPixelsPhysicalSizeZ(0)),
                interval == null ? null : interval.value(UNITS.SECOND), values);
        }
    }

    public static void main(String[] paths) {
        DebugTools.setRootLevel("OFF");
        PrintStream out = new PrintStream(System.out, true, StandardCharsets.UTF_8);
        for (String path : paths) {
            try {
                out.println(describe(path));
            } catch (Exception failure) {
                System.err.println(path + ": " + failure);
                out.println("null");
            }
        }
    }
}
